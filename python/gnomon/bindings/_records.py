"""Arrays of a C structure, for the functions that take one's address."""

import ctypes
from typing import Any, ClassVar, Self

import numpy as np


def view_of(address: int, dtype: np.dtype[Any], size: int) -> np.ndarray[Any, Any]:
    """Memory that someone else owns."""
    if address == 0:
        raise ValueError("the address is 0; it must be that of the data")
    memory = (ctypes.c_char * (size * dtype.itemsize)).from_address(address)
    return np.frombuffer(memoryview(memory), dtype)


class Struct:
    """`size` zeroed structures. Each field is an attribute: an array, or one value if there is one structure."""

    dtype: ClassVar[np.dtype[Any]]
    _data: np.ndarray[Any, Any]

    def __init__(self, size: int = 1) -> None:
        self._data = np.zeros(size, self.dtype)

    @classmethod
    def from_data(cls, data: np.ndarray[Any, Any]) -> Self:
        """Shares the memory of a contiguous array of this structure's dtype."""
        if not isinstance(data, np.ndarray) or data.dtype != cls.dtype or data.ndim > 1 or not data.flags.c_contiguous:
            raise ValueError(f"{cls.__name__}.from_data: data must be a contiguous 1-D array of dtype {cls.dtype}")
        made = cls.__new__(cls)
        made._data = data.reshape(-1)
        return made

    @classmethod
    def from_buffer(cls, buffer: Any) -> Self:
        return cls.from_data(np.frombuffer(buffer, cls.dtype))

    @classmethod
    def from_ptr(cls, ptr: int, size: int = 1, readonly: bool = False) -> Self:
        data = view_of(ptr, cls.dtype, size)
        data.flags.writeable = not readonly
        return cls.from_data(data)

    @property
    def ptr(self) -> int:
        return int(self._data.ctypes.data)

    def __int__(self) -> int:
        return self.ptr

    def __len__(self) -> int:
        return len(self._data)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and np.array_equal(self._data, other._data)

    def __getitem__(self, key: int | slice | str) -> Any:
        if isinstance(key, str):
            return self._data[key]
        return self.from_data(self._data[key] if isinstance(key, slice) else self._data[key, ...])

    def __setitem__(self, key: int | slice | str, value: Any) -> None:
        self._data[key] = value._data if isinstance(value, Struct) else value

    def __getattr__(self, name: str) -> Any:
        if name not in (self.dtype.names or ()):
            raise AttributeError(f"{type(self).__name__} has no field '{name}'; its fields are {self.dtype.names}")
        field = self._data[name]
        return field.item() if field.shape == (1,) and field.dtype.names is None else field

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "_data":
            super().__setattr__(name, value)
        else:
            self[name] = value
