"""Users' functions of a value, in the form that each device takes."""

from collections.abc import Callable
from typing import Any

from .._arguments import position_in
from .._numba import numba_types, to_lto_ir

Code = Callable[..., Any] | str | bytes
_COMPUTE_TYPES = ("float32", "float64", "complex64", "complex128", "double")


class Compiled(bytes):
    """LTO-IR that remembers its function, so that the CPU can run that."""

    function: Callable[..., Any]
    dtype: str


def _compiled(
    function: Callable[..., Any], symbol: str, dtype: str, indices: tuple[str, ...], architecture: str | None
) -> Compiled:
    types = numba_types()
    value = getattr(types, dtype)
    code = Compiled(
        to_lto_ir(function, value(value, *(getattr(types, name) for name in indices)), symbol, architecture)
    )
    code.function, code.dtype = function, dtype
    return code


def compile_prolog(
    prolog: Callable[..., Any], *, operand_label: str, dtype: str, compute_capability: str | None = None
) -> bytes:
    """Compiles `prolog(value)`, for operand "a" or "b", to LTO-IR. `dtype` is the compute type."""
    position_in(("a", "b"), "operand_label", operand_label)
    position_in(_COMPUTE_TYPES, "dtype", dtype)
    return _compiled(prolog, f"prolog_{operand_label}", dtype.replace("double", "float64"), (), compute_capability)


def code_for(
    code: Code, on_gpu: bool, symbol: str, dtype: str, architecture: str | None, indices: tuple[str, ...] = ()
) -> Code:
    if isinstance(code, Compiled) and (not on_gpu or code.dtype != dtype):
        code = code.function
    if isinstance(code, str | bytes):
        return code
    if not callable(code):
        raise TypeError(f"{symbol} is a {type(code).__name__}; expected a function, a C++ expression or LTO-IR")
    return _compiled(code, symbol, dtype, indices, architecture) if on_gpu else code
