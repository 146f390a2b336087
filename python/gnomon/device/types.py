"""The element types of device functions, which a kernel aligns to their whole size."""

from dataclasses import dataclass
from typing import Any

import numpy as np

np_float16x2 = np.dtype([(field, np.float16) for field in "xy"], align=True)
np_float16x4 = np.dtype([(field, np.float16) for field in "xyzw"], align=True)

REAL_NP_TYPES: list[type] = [np.float16, np.float32, np.float64]
INT_NP_TYPES: list[type] = [np.int8, np.int16, np.int32, np.int64, np.uint8, np.uint16, np.uint32, np.uint64]


@dataclass(frozen=True)
class Complex:
    """A complex type. In a kernel it is a dtype, and makes a value of two parts; on the host, NumPy takes it as one."""

    real_dtype: Any

    def __post_init__(self) -> None:
        if self.real_dtype not in REAL_NP_TYPES:
            raise ValueError(f"Complex: real_dtype is {self.real_dtype!r}; expected float16, float32 or float64")

    @property
    def dtype(self) -> np.dtype[Any]:
        """NumPy's dtype with the same layout."""
        return np_float16x2 if self.real_dtype == np.float16 else np.result_type(self.real_dtype, np.complex64)


@dataclass(frozen=True)
class Vector:
    """Two or four halves, with the same uses as a `Complex`."""

    real_dtype: Any
    size: int

    def __post_init__(self) -> None:
        if self.real_dtype != np.float16 or self.size not in (2, 4):
            raise ValueError(f"Vector: {self.size!r} of {self.real_dtype!r} were asked for; expected 2 or 4 of float16")

    @property
    def dtype(self) -> np.dtype[Any]:
        """NumPy's structured dtype with the same layout."""
        return np_float16x2 if self.size == 2 else np_float16x4


complex32 = Complex(np.float16)
complex64 = Complex(np.float32)
complex128 = Complex(np.float64)
half2 = Vector(np.float16, 2)
half4 = Vector(np.float16, 4)
