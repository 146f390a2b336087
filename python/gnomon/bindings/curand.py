"""cuRAND: random numbers."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._library import StatusError
from ._module import bind
from ._records import view_of


class cuRANDError(StatusError):
    """A failed status of cuRAND."""


_raw = bind(globals(), cuRANDError)

_SOBOL_DIMENSIONS = 20000


def _copy_of(call: str, address: int, dtype: str, *shape: int) -> NDArray[Any]:
    if not 0 <= shape[0] <= _SOBOL_DIMENSIONS:
        raise ValueError(f"{call}: size is {shape[0]}; cuRAND has 0 to {_SOBOL_DIMENSIONS} dimensions")
    return view_of(address, np.dtype(dtype), math.prod(shape)).reshape(shape).copy()


def get_scramble_constants32(size: int) -> NDArray[np.uint32]:
    """Calls `curandGetScrambleConstants32`. Returns those of the first `size` dimensions."""
    return _copy_of("get_scramble_constants32", _raw.get_scramble_constants32(), "uint32", size)


def get_scramble_constants64(size: int) -> NDArray[np.uint64]:
    """Calls `curandGetScrambleConstants64`. Returns those of the first `size` dimensions."""
    return _copy_of("get_scramble_constants64", _raw.get_scramble_constants64(), "uint64", size)


def get_direction_vectors32(set_: int, size: int) -> NDArray[np.uint32]:
    """Calls `curandGetDirectionVectors32`. Returns a row for each of the first `size` dimensions."""
    return _copy_of("get_direction_vectors32", _raw.get_direction_vectors32(set_), "uint32", size, 32)


def get_direction_vectors64(set_: int, size: int) -> NDArray[np.uint64]:
    """Calls `curandGetDirectionVectors64`. Returns a row for each of the first `size` dimensions."""
    return _copy_of("get_direction_vectors64", _raw.get_direction_vectors64(set_), "uint64", size, 64)
