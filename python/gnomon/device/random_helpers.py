"""The tables that the Sobol generators start from, which are Joe and Kuo's as cuRAND's library has them."""

import enum
import operator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core

__all__ = [
    "DirectionVectorSet",
    "get_direction_vectors32",
    "get_direction_vectors64",
    "get_scramble_constants32",
    "get_scramble_constants64",
]


class DirectionVectorSet(enum.IntEnum):
    """The values are cuRAND's."""

    DIRECTION_VECTORS_32_JOEKUO6 = 101
    SCRAMBLED_DIRECTION_VECTORS_32_JOEKUO6 = 102
    DIRECTION_VECTORS_64_JOEKUO6 = 103
    SCRAMBLED_DIRECTION_VECTORS_64_JOEKUO6 = 104


_CONSTANTS = 2


def _table(operation: str, bits: int, which: int, size: int) -> NDArray[Any]:
    try:
        dimensions = operator.index(size)
    except TypeError:
        raise TypeError(f"{operation}: size is {size!r}; expected an integer") from None
    if not 0 <= dimensions <= _core.max_sobol_dimensions:
        raise ValueError(f"{operation}: size is {size}; expected 0 to {_core.max_sobol_dimensions} dimensions")
    return np.frombuffer(_core.sobol_table(bits, which, dimensions), f"uint{bits}").copy()


def _directions(bits: int, chosen: int, size: int) -> NDArray[Any]:
    operation = f"get_direction_vectors{bits}"
    sets = [member for member in DirectionVectorSet if f"_{bits}_" in member.name]
    if chosen not in sets:
        raise ValueError(f"{operation}: set_ is {chosen!r}; expected {sets[0].name} or {sets[1].name}")
    return _table(operation, bits, sets.index(DirectionVectorSet(chosen)), size).reshape(-1, bits)


def get_direction_vectors32(set_: int, size: int) -> NDArray[np.uint32]:
    """A row of 32 words for each of the first `size` dimensions."""
    return _directions(32, set_, size)


def get_direction_vectors64(set_: int, size: int) -> NDArray[np.uint64]:
    """A row of 64 words for each of the first `size` dimensions."""
    return _directions(64, set_, size)


def get_scramble_constants32(size: int) -> NDArray[np.uint32]:
    """One for each of the first `size` dimensions."""
    return _table("get_scramble_constants32", 32, _CONSTANTS, size)


def get_scramble_constants64(size: int) -> NDArray[np.uint64]:
    """One for each of the first `size` dimensions."""
    return _table("get_scramble_constants64", 64, _CONSTANTS, size)
