"""Arrays on this rank's device. Nothing here needs symmetric memory, so they are ordinary ones."""

import logging
from collections.abc import Sequence
from types import ModuleType
from typing import Any, Literal

import numpy as np

from .._arguments import Array, integers, position_in
from ._context import joined, together


def empty(package: ModuleType, shape: Sequence[int], dtype: Any, on_gpu: bool) -> Array:
    name = package.__name__
    position_in(("numpy", "cupy", "torch"), "package", name)
    gpu = joined().device_id
    if on_gpu and gpu is None:
        raise ValueError("an array on a GPU was asked for, but the job was initialized for CPUs")
    if name == "torch":
        return package.empty(tuple(shape), dtype=dtype, device=gpu if on_gpu else "cpu")
    if (name == "cupy") != on_gpu:
        raise ValueError(f"{name} has no arrays on {'a GPU' if on_gpu else 'the host'}")
    if name == "numpy":
        return np.empty(shape, dtype)
    with package.cuda.Device(gpu):
        return package.empty(shape, dtype or float)


def allocate_symmetric_memory(
    shape: Sequence[int] | int,
    package: ModuleType,
    *,
    dtype: Any = None,
    axis_order: Literal["C", "F"] | Sequence[int] = "C",
    make_symmetric: bool = False,
    skip_symmetric_check: bool = False,
    logger: logging.Logger | None = None,
) -> Array:
    """An uninitialised array of NumPy, CuPy or PyTorch, whose shape may differ from rank to rank.

    `axis_order` may list the axes, from the one with the least stride.
    """
    with together("allocate_symmetric_memory"):
        extents = integers("shape", shape)
        axes = range(len(extents))
        if isinstance(axis_order, str):
            order = tuple(axes[:: (1, -1)[position_in(("C", "F"), "axis_order", axis_order)]])
        elif sorted(order := integers("axis_order", axis_order)[::-1]) != list(axes):
            raise ValueError(f"axis_order is {axis_order}; expected each of {len(extents)} axes once")
        on_gpu = joined().device_id is not None and package.__name__ != "numpy"
        array = empty(package, [extents[axis] for axis in order], dtype, on_gpu)
    back = [order.index(axis) for axis in axes]
    return array.permute(back) if package.__name__ == "torch" else array.transpose(back)


def free_symmetric_memory(*tensors: Array) -> None:
    """Does nothing: an array's memory is freed with the last reference to it."""
