"""Prologs and epilogs: code that each element passes through on its way into or out of a transform on the GPU."""

import ctypes
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any

from .._arguments import as_dataclass, position_in
from .._numba import numba_types, to_lto_ir

# The part of a cuFFT callback's name for each element type, and that type as C++ mangles it.
_ELEMENTS = {
    "float32": ("Real", "f"),
    "float64": ("DoubleReal", "d"),
    "complex64": ("Complex", "6float2"),
    "complex128": ("DoubleComplex", "7double2"),
}


@dataclass
class DeviceCallable:
    """A prolog or an epilog.

    Attributes:
        ltoir: What `compile_prolog` or `compile_epilog` returned, or other LTO-IR, as bytes or as an address.
        size: The length of LTO-IR that is given by its address.
        data: A GPU address that the code receives. The memory must outlive the work.
        expression: Instead of LTO-IR, a C++ expression for the new value in `x`, `offset` and `data`, such as
            "x * data[offset % 64]". It sees `data` as a pointer to elements of x's type.
    """

    ltoir: int | bytes | None = None
    size: int | None = None
    data: int | None = None
    _: KW_ONLY
    expression: str | None = None

    def __post_init__(self) -> None:
        if self.expression is not None and (self.ltoir is not None or not isinstance(self.expression, str)):
            raise ValueError("DeviceCallable: expression must be a string, and cannot be given with ltoir")
        if isinstance(self.ltoir, bytes):
            self.size = len(self.ltoir)
        elif self.ltoir is not None and not (
            isinstance(self.ltoir, int) and self.ltoir > 0 and isinstance(self.size, int) and self.size > 0
        ):
            raise ValueError("DeviceCallable: ltoir must be bytes, or an address that comes with a size")
        if self.data is None and (self.ltoir is not None or self.expression is not None):
            self.data = 0
        if self.data is not None and not (isinstance(self.data, int) and 0 <= self.data < 2**64):
            raise ValueError(f"DeviceCallable: data is a {type(self.data).__name__}; expected a GPU address, as an int")


Hook = DeviceCallable | Mapping[str, Any] | str | None
HookCode = tuple[str | bytes, int] | None


def hook_code(name: str, hook: Hook) -> HookCode:
    if hook is None:
        return None
    if callable(hook):
        raise TypeError(f"{name} is a Python function; pass {{'ltoir': compile_{name}(function, ...)}}")
    hook = DeviceCallable(expression=hook) if isinstance(hook, str) else as_dataclass(DeviceCallable, name, hook)
    code = ctypes.string_at(hook.ltoir, hook.size or 0) if isinstance(hook.ltoir, int) else hook.ltoir
    if code is not None:
        return code, hook.data or 0
    if hook.expression is None:
        raise ValueError(f"{name} has neither ltoir nor an expression")
    return hook.expression, hook.data or 0


def _compile(
    function: Callable[..., Any],
    stores: bool,
    element_dtype: str,
    user_info_dtype: Any,
    compiler: str | None,
    compute_capability: str | None,
) -> bytes:
    names = tuple(_ELEMENTS)
    element_dtype = names[position_in(names, "element_dtype", element_dtype)]
    position_in((None, "numba-cuda"), "compiler", compiler)
    types = numba_types()
    if isinstance(user_info_dtype, str) or not hasattr(user_info_dtype, "can_convert_to"):
        user_info_dtype = getattr(types, names[position_in(names, "user_info_dtype", user_info_dtype)])

    element = getattr(types, element_dtype)
    memory, info = types.CPointer(element), types.CPointer(user_info_dtype)
    signature = (
        types.void(memory, types.uint64, element, info, memory)
        if stores
        else element(memory, types.uint64, info, memory)
    )
    suffix, mangled_element = _ELEMENTS[element_dtype]
    name = f"cufftJITCallback{'Store' if stores else 'Load'}{suffix}"
    symbol = f"_Z{len(name)}{name}Pvy{mangled_element if stores else ''}S_S_"
    return to_lto_ir(function, signature, symbol, compute_capability)


def compile_prolog(
    function: Callable[..., Any],
    element_dtype: str,
    user_info_dtype: Any,
    *,
    compiler: str | None = None,
    compute_capability: str | None = None,
) -> bytes:
    """Compiles `function(data_in, offset, user_info, reserved)`, which returns the element to transform, to LTO-IR.

    `element_dtype` is the operand's dtype. `user_info` points to `user_info_dtype`, a dtype's name or a Numba type.
    """
    return _compile(function, False, element_dtype, user_info_dtype, compiler, compute_capability)


def compile_epilog(
    function: Callable[..., Any],
    element_dtype: str,
    user_info_dtype: Any,
    *,
    compiler: str | None = None,
    compute_capability: str | None = None,
) -> bytes:
    """Compiles `function(data_out, offset, element, user_info, reserved)`, which stores an element, to LTO-IR.

    `element_dtype` is the result's dtype. `user_info` points to `user_info_dtype`, a dtype's name or a Numba type.
    """
    return _compile(function, True, element_dtype, user_info_dtype, compiler, compute_capability)
