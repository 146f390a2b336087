"""Makes descriptors, their methods and generated device functions usable in numba-cuda kernels.

A *planner* stands for a method or a function while a kernel compiles. It gets an `Argument` for each argument that
was given, and returns a `Plan`, such as that of `call` or of `constant`.
"""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

from llvmlite import ir
from numba import cuda
from numba.cuda import cgutils, nvvmutils, types
from numba.cuda.core.errors import TypingError
from numba.cuda.core.targetconfig import ConfigStack
from numba.cuda.cudadecl import registry as typing_registry
from numba.cuda.cudaimpl import registry as lowering_registry
from numba.cuda.typing.templates import AbstractTemplate, AttributeTemplate, signature

from ._code import DeviceFunction, is_address
from ._constants import DescriptorType, emit_constant, type_of_constant, value_of_type
from ._vectors import numba_type
from .common_cuda import MAX_BLOCK_THREADS, architecture_of
from .types import Complex

_ADDRESS = ir.IntType(8).as_pointer()
_SCALARS = {
    "int": types.int32,
    "unsigned": types.uint32,
    "long long": types.int64,
    "unsigned long long": types.uint64,
    "float": types.float32,
    "double": types.float64,
}


@dataclass(frozen=True)
class Argument:
    """An argument of a call in a kernel: its Numba type, and its place among the values that a plan gets."""

    name: str
    type: Any
    place: int

    @property
    def value(self) -> Any:
        """Of a descriptor or a literal. Anything else is a TypingError."""
        return value_of_type(self.name, self.type)

    def check_array(self, operation: str, dtype: Any) -> None:
        """A `Complex` is also met by NumPy's complex type, and a dtype of None by any."""
        allowed = [] if dtype is None else [numba_type(dtype)]
        if isinstance(dtype, Complex) and dtype.dtype.kind == "c":
            allowed.append(numba_type(dtype.dtype))
        if not isinstance(self.type, types.Array) or (allowed and self.type.dtype not in allowed):
            wanted = f"an array of {allowed[0]}" if allowed else "an array"
            raise TypingError(f"{operation}: {self.name} is {self.type}; expected {wanted}")


class Plan(NamedTuple):
    """The Numba type of a call's result, and `emit(context, builder, values)`, which writes its LLVM IR."""

    returns: Any
    emit: Callable[[Any, Any, Any], Any]


def constant(value: object) -> Plan:
    kind = type_of_constant(value)
    return Plan(kind, lambda context, builder, values: emit_constant(context, builder, kind, value))


@cache
def _linkable(function: DeviceFunction, architecture: int) -> Any:
    return cuda.LTOIR(function.lto_ir(architecture), name=function.symbol)


def _bound_thread_indices(builder: Any) -> None:
    """Otherwise every index that is made of them is tested for being negative, in a fifth of an FFT kernel's code."""
    assume = cgutils.get_or_insert_function(
        builder.module, ir.FunctionType(ir.VoidType(), [ir.IntType(1)]), "llvm.assume"
    )
    with builder.goto_entry_block():
        for axis in "xy":
            index = nvvmutils.call_sreg(builder, f"tid.{axis}")
            builder.call(assume, [builder.icmp_unsigned("<", index, index.type(MAX_BLOCK_THREADS))])


def emit_call(context: Any, builder: Any, function: DeviceFunction, kinds: Iterable[Any], values: Iterable[Any]) -> Any:
    """Calls and links `function`. A pointer takes an array or a pointer; a reference takes a copy of any value."""
    _bound_thread_indices(builder)
    passed = []
    for (c_type, _), kind, value in zip(function.parameters, kinds, values, strict=True):
        if c_type.endswith("&"):
            value = cgutils.alloca_once_value(builder, value)
        elif isinstance(kind, types.Array):
            value = context.make_array(kind)(context, builder, value).data
        if is_address(c_type):
            passed.append(builder.bitcast(value, _ADDRESS))
        else:
            passed.append(context.cast(builder, value, kind, _SCALARS[c_type]))
    architecture = architecture_of(ConfigStack().top().compute_capability)
    context.active_code_library.add_linking_file(_linkable(function, architecture))
    returns = ir.VoidType() if function.returns == "void" else context.get_value_type(_SCALARS[function.returns])
    prototype = ir.FunctionType(returns, [value.type for value in passed])
    callee = cgutils.get_or_insert_function(builder.module, prototype, function.symbol)
    # Local arrays stay in registers only if the call is inlined, and it may hold barriers.
    return builder.call(callee, passed, attrs=("alwaysinline", "convergent"))


def call(function: DeviceFunction, *arguments: Argument | float, result: Any = None) -> Plan:
    """Numbers are passed as constants. Given the Numba type of a `result`, the last parameter points to one."""
    kinds = [given.type if isinstance(given, Argument) else type_of_constant(given) for given in arguments]
    for (c_type, name), kind in zip(function.parameters, kinds, strict=False):
        if c_type.endswith("*") and not isinstance(kind, types.Array | types.CPointer):
            raise TypingError(f"{function.name}: {name} is {kind}; expected an array")
        is_float = c_type in ("float", "double")
        if c_type in _SCALARS and not (isinstance(kind, types.Integer) or (is_float and isinstance(kind, types.Float))):
            raise TypingError(f"{function.name}: {name} is {kind}; expected {'a number' if is_float else 'an integer'}")

    def emit(context: Any, builder: Any, values: Any) -> Any:
        passed = [
            values[given.place] if isinstance(given, Argument) else emit_constant(context, builder, kind, given)
            for given, kind in zip(arguments, kinds, strict=True)
        ]
        if result is None:
            return emit_call(context, builder, function, kinds, passed)
        slot = cgutils.alloca_once(builder, context.get_value_type(result))
        emit_call(context, builder, function, [*kinds, types.CPointer(result)], [*passed, slot])
        return builder.load(slot)

    return Plan(_SCALARS.get(function.returns, types.none) if result is None else result, emit)


def _template(key: object, planner: Callable[..., Plan], receiver: Any) -> type:
    """Types and lowers calls of `planner`, whose first parameter is `self` if there is a `receiver` type."""
    declared = inspect.signature(planner)
    names = list(declared.parameters)
    # Numba passes None for what was left out.
    folded = [inspect.Parameter(name, inspect.Parameter.POSITIONAL_OR_KEYWORD, default=None) for name in names]

    @cache
    def plan(kinds: tuple[Any, ...]) -> Plan:
        given: dict[str, Any] = {
            name: Argument(name, kind, place)
            for place, (name, kind) in enumerate(zip(names, kinds, strict=True))
            if not isinstance(kind, types.NoneType | types.Omitted)
        }
        if receiver is not None and issubclass(receiver, DescriptorType):
            given[names[0]] = given[names[0]].value
        required = [name for name in names if declared.parameters[name].default is inspect.Parameter.empty]
        if missing := [name for name in required if name not in given]:
            raise TypingError(f"{missing[0]} is None; expected a value")
        return planner(**given)

    def generic(self: Any, args: Any, kws: Any) -> Any:
        this = () if receiver is None else (self.this,)
        try:
            bound = declared.bind(*this, *args, **kws).arguments
        except TypeError as error:
            raise TypingError(str(error)) from None
        kinds = tuple(bound.get(name, types.none) for name in names)
        typed = signature(plan(kinds).returns, *kinds).replace(pysig=inspect.Signature(folded))
        return typed.as_method() if this else typed

    def lower(context: Any, builder: Any, typed: Any, values: Any) -> Any:
        result = plan(tuple(typed.args)).emit(context, builder, values)
        return context.get_dummy_value() if typed.return_type == types.none else result

    lowering_registry.lower(key, types.VarArg(types.Any))(lower)
    return type("Planned", (AbstractTemplate,), {"key": key, "generic": generic, "prefer_literal": True})


def kernel_method(receiver: type, name: str) -> Callable[[Callable[..., Plan]], Callable[..., Plan]]:
    """Decorates the planner of a method of a Numba type. Its `self` is the descriptor, or else an `Argument`."""

    def register(planner: Callable[..., Plan]) -> Callable[..., Plan]:
        template = _template((receiver, name), planner, receiver)
        members = {"key": receiver, f"resolve_{name}": lambda self, kind: types.BoundFunction(template, kind)}
        typing_registry.register_attr(type("Method", (AttributeTemplate,), members))
        return planner

    return register


def kernel_function(function: Callable[..., Any]) -> Callable[[Callable[..., Plan]], Callable[..., Plan]]:
    """Decorates the planner that stands for a Python function in kernels."""

    def register(planner: Callable[..., Plan]) -> Callable[..., Plan]:
        typing_registry.register_global(function, types.Function(_template(function, planner, None)))
        return planner

    return register


def constant_method(receiver: type, method: Callable[..., Any]) -> None:
    """Lets kernels call a descriptor's method with constants. It runs while they compile."""

    def planner(self: object, **given: Argument) -> Plan:
        return constant(method(self, **{name: argument.value for name, argument in given.items()}))

    planner.__signature__ = inspect.signature(method)  # type: ignore[attr-defined]
    kernel_method(receiver, method.__name__)(planner)
