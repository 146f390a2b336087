"""What the descriptors of FFTs and solvers share: checks of their arguments, and attributes that never change."""

from collections.abc import Collection
from typing import Any, NoReturn

import numpy as np

C_TYPES: dict[type, str] = {np.float16: "gd::Half", np.float32: "float", np.float64: "double"}


class Descriptor:
    """Kernels have its traits compiled in, so none can be assigned to again."""

    def __setattr__(self, name: str, value: object) -> None:
        if hasattr(self, name):
            raise AttributeError(f"{type(self).__name__}: {name} cannot be changed; make another descriptor")
        super().__setattr__(name, value)

    def _only_in_kernels(self, method: str) -> NoReturn:
        raise RuntimeError(f"{type(self).__name__}.{method} was called on the host; call it in a numba-cuda kernel")


def one_of(operation: str, name: str, value: object, allowed: Collection[str | None]) -> Any:
    if not isinstance(value, str | None) or value not in allowed:
        raise ValueError(f"{operation}: {name} is {value!r}; expected {' or '.join(map(repr, allowed))}")
    return value


def positive(operation: str, name: str, value: object) -> int:
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or value < 1:
        raise ValueError(f"{operation}: {name} is {value!r}; expected a positive integer")
    return int(value)


def is_suggested(value: object) -> bool:
    return isinstance(value, str) and value == "suggested"


def precision_among(operation: str, precision: Any, allowed: Collection[type]) -> type:
    found = precision.type if isinstance(precision, np.dtype) else precision
    if not isinstance(found, type) or found not in allowed:
        names = " or ".join(f"numpy.{kind.__name__}" for kind in allowed)
        raise ValueError(f"{operation}: precision is {precision!r}; expected {names}")
    return found


def check_in_kernel(condition: str, message: str) -> str:
    """C++ that stops a kernel which would give wrong results, and prints why."""
    return f'if (!({condition})) __assertfail("{message}", "gnomon.device", 0, "", 1);\n'
