"""`Solver` and its adapters in numba-cuda kernels."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np
from numba.cuda import types

from . import _solver_adapters
from ._bridge import Argument, Plan, call, constant, kernel_method
from ._constants import descriptor_type
from ._solver import Solver
from ._solver_code import parameter_names, solver_function
from ._solver_layout import TRAITS, Adapter

_OPERAND_TRAITS = (
    *(f"{name}_shape" for name in ("a", "b", "c", "x", "info", "ipiv", "tau")),
    *("info_strides", "ipiv_strides", "ipiv_size", "tau_strides", "tau_size"),
)


def _call(operation: str, solver: Solver, arguments: list[Argument]) -> Plan:
    forms = [parameter_names(solver, False), parameter_names(solver, True)]
    if len(arguments) not in map(len, forms):
        expected = " or ".join(dict.fromkeys(f"({', '.join(names)})" for names in forms))
        raise TypeError(f"{operation}: it got {len(arguments)} arguments; {solver.function} takes {expected}")
    with_leading_dimensions = len(arguments) > len(forms[0])
    for name, argument in zip(forms[with_leading_dimensions], arguments, strict=True):
        if name in solver._operands:
            Argument(name, argument.type, argument.place).check_array(operation, solver._element_type(name))
    return call(solver_function(solver, with_leading_dimensions), *arguments)


@kernel_method(descriptor_type(Solver, (*TRAITS, "function", "job", "workspace_size")), "execute")
def _execute(
    self: Solver,
    arg0: Argument,
    arg1: Argument | None = None,
    arg2: Argument | None = None,
    arg3: Argument | None = None,
    arg4: Argument | None = None,
    arg5: Argument | None = None,
) -> Plan:
    return _call("Solver.execute", self, [given for given in (arg0, arg1, arg2, arg3, arg4, arg5) if given is not None])


def _solving_planner(method: str) -> Callable[..., Plan]:
    def planner(self: Adapter, **given: Argument) -> Plan:
        operation = f"{type(self).__name__}.{method}"
        if (solver := self._solvers.get(method)) is None:
            raise RuntimeError(f"{operation}: the matrix is {self.m} x {self.n}; expected a square one")
        names = parameter_names(solver, len(given) > len(solver._operands))
        if missing := [name for name in names if name not in given]:
            raise RuntimeError(f"{operation}: {missing[0]} is missing; give every leading dimension or none")
        return _call(operation, solver, [given[name] for name in names])

    return planner


def _layout_planner(method: str) -> Callable[..., Plan]:
    def planner(self: Adapter, **given: Argument) -> Plan:
        measure = getattr(self, method)
        if all(isinstance(argument.type, types.IntegerLiteral) for argument in given.values()):
            return constant(measure(**{name: argument.value for name, argument in given.items()}))
        ((name, ld),) = given.items()
        if not isinstance(ld.type, types.Integer):
            raise RuntimeError(f"{type(self).__name__}.{method}: {name} is {ld.type}; expected an integer")
        # Sizes and strides are linear in the leading dimension, so two ample ones give the line.
        ample = 1 << 20
        once, twice = (np.array(measure(**{name: times * ample})) for times in (1, 2))
        kind = types.UniTuple(types.int64, len(once)) if once.ndim else types.int64

        def emit(context: Any, builder: Any, values: Any) -> Any:
            value = context.cast(builder, values[ld.place], ld.type, types.int64)
            lines = zip(np.ravel((twice - once) // ample).tolist(), np.ravel(2 * once - twice).tolist(), strict=True)
            items = [builder.add(builder.mul(value, value.type(slope)), value.type(start)) for slope, start in lines]
            return context.make_tuple(builder, kind, items) if once.ndim else items[0]

        return Plan(kind, emit)

    return planner


def _register(adapter: type) -> None:
    kind = descriptor_type(adapter, (*TRAITS, *_OPERAND_TRAITS))
    for name, method in inspect.getmembers(adapter, inspect.isfunction):
        if not name.startswith("_"):
            planner = _layout_planner(name) if name.endswith(("_strides", "_size")) else _solving_planner(name)
            planner.__signature__ = inspect.signature(method)  # type: ignore[attr-defined]
            kernel_method(kind, name)(planner)


for _name in _solver_adapters.__all__:
    _register(getattr(_solver_adapters, _name))
