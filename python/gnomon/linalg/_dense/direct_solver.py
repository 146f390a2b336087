"""nvmath-python's dense solver: LU with partial pivoting."""

import functools
import logging
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from ... import _core
from ..._arguments import Array, as_dataclass, is_list, naming_item
from ..._execution import Execution, check_blocking, on_gpu_by_default, placement
from ..._overlap import first_clash
from ..._stateful import Stateful, root_logs
from .call import WHOLE, items_of, request_for


class InvalidDirectSolverState(Exception):
    """A `DirectSolver` was used after it was freed."""


@dataclass(frozen=True, kw_only=True)
class DirectSolverOptions:
    """Options of a dense solver.

    Attributes:
        inplace_a: Factorising overwrites `a` with U and, below the diagonal, L, so refill it before the next.
        inplace_b: Solving overwrites `b` with the solution.
        handle: Accepted and not used.
        logger, blocking, allocator: As in `gnomon.fft.FFTOptions`.
    """

    allocator: Any = None
    blocking: Literal[True, "auto"] = "auto"
    logger: logging.Logger | None = None
    handle: int | None = None
    inplace_a: bool = False
    inplace_b: bool = False

    def __post_init__(self) -> None:
        check_blocking(self.blocking)


Options = DirectSolverOptions | Mapping[str, Any] | None
_request = functools.partial(request_for, "direct_solver", WHOLE, None, _core.SolveTask, 1, 0, True, False)


class DirectSolver(Stateful):
    """Plans, factorises once and solves many times. The arguments are those of `direct_solver`."""

    _operation = "direct_solver"
    _freed_error = InvalidDirectSolverState

    def __init__(
        self, a: Array, b: Array, options: Options = None, execution: Execution = None, stream: Any = None
    ) -> None:
        self.options = as_dataclass(DirectSolverOptions, "options", options)
        self._in_lists = is_list(a) or is_list(b)
        self._count = len(a if is_list(a) else b) if self._in_lists else 1
        self._b_is_list = is_list(b)
        self._given = {"a": a, "b": b}
        super().__init__(self._named(self._given), self.options, on_gpu_by_default(execution), stream)
        self._require_separate(self._given)
        self._plans: list[_core.DensePlan] = []
        self._factors: list[tuple[_core.DensePlan, Any]] = []
        self._solves: list[str] = []

    def _name(self, operand: str, index: int) -> str:
        return f"{operand}[{index}]" if self._in_lists else operand

    def _named(self, given: Mapping[str, Array]) -> dict[str, Array]:
        """The operands of each system."""
        if not self._in_lists:
            return dict(given)
        return {
            self._name(operand, index): item
            for operand, whole in given.items()
            for index, item in enumerate(items_of(self._operation, operand, whole, self._count))
        }

    def _require_separate(self, given: Mapping[str, Array]) -> None:
        written = {"a": self.options.inplace_a, "b": self.options.inplace_b}
        if any(written.values()):
            names, arrays = zip(*self._named(given).items(), strict=True)
            if clash := first_clash((i, written[name[0]], arrays[i]) for i, name in enumerate(names)):
                raise ValueError(f"direct_solver: {names[clash[0]]} is overwritten, but overlaps {names[clash[1]]}")

    def _drop_plans(self) -> None:
        self._plans, self._factors, self._given = [], [], {}

    def _is_interchangeable(self, new: _core.Spec, old: _core.Spec) -> bool:
        return (new.dtype, new.shape) == (old.dtype, old.shape)

    def _plan_for(self, index: int) -> _core.DensePlan:
        a, b = (self._specs[self._name(operand, index)] for operand in "ab")
        plan = _core.plan_factorization(_request(), a, None, b, bool(self.options.inplace_a), self._placement)
        if self.options.inplace_b and b.dtype != plan.dtype:
            raise TypeError(f"direct_solver: inplace_b needs a b of the solution's dtype, {plan.dtype}, not {b.dtype}")
        return plan

    def plan(self, stream: Any = None) -> None:
        """Checks the shapes, and chooses the steps."""
        self._operands()
        plans, self._solves = [], []
        for index in range(self._count):
            with naming_item(index, in_list=self._in_lists):
                plans.append(self._planned(functools.partial(self._plan_for, index)))
                self._solves.append(
                    _core.plan_use(plans[-1], _request(), self._specs[self._name("b", index)], self._placement)
                )
        self._plans = plans

    def _require_after(self, done: list[Any], earlier: str) -> None:
        self._operands()
        if not done:
            raise RuntimeError(f"DirectSolver: call {earlier}() first")

    def factorize(self, *, stream: Any = None) -> None:
        """Raises `LinAlgError` for a zero pivot, and warns of a matrix that is singular to working precision."""
        self._require_after(self._plans, "plan")
        self._factors, factors = [], []
        for index in range(self._count):
            plan, a = self._plan_for(index), self._held[self._name("a", index)]
            with naming_item(index, in_list=self._in_lists):
                work = functools.partial(_core.factorize, plan, a, self._placement, stream, True)
                factors.append((plan, self._timed("factorization", work, blocks=True)[0]))
        b = self._given["b"]
        self._token = _core.new_array(b[0] if is_list(b) else b, (0,), "float32", stream)
        self._factors = factors

    def solve(self, *, stream: Any = None) -> Any:
        """The solution for the present `b`, in its form: an array, or a list."""
        self._require_after(self._factors, "factorize")
        whole = self._given["b"]
        rights = [self._held[self._name("b", index)] for index in range(self._count)]
        outs = rights if self.options.inplace_b else [None] * self._count
        fills_batch = self._in_lists and not self._b_is_list and len(whole.shape) > 2
        if fills_batch and not self.options.inplace_b:
            whole = _core.new_array(whole, tuple(whole.shape), self._plans[0].dtype, stream)
            outs = items_of(self._operation, "x", whole, self._count)
        solutions = []
        for (plan, storage), b, out in zip(self._factors, rights, outs, strict=True):
            arguments = (plan, storage, _request(), b, self._token, self._placement, stream, out)
            solutions.append(self._timed("solve", functools.partial(_core.use_factors, *arguments))[0])
        return whole if fills_batch else solutions if self._in_lists else solutions[0]

    def describe(self) -> str:
        """The problem, the provider, the steps and the workspace, of each factorisation and its solve."""
        self._require_after(self._plans, "plan")
        return "".join(plan.describe() + solve for plan, solve in zip(self._plans, self._solves, strict=True))

    def reset_operands(self, *, a: Array = None, b: Array = None, stream: Any = None) -> None:
        """Replaces operands by others of the same package, device, dtype and shape. A new `a` must be factorised."""
        self._require_live()
        given = {operand: whole for operand, whole in (("a", a), ("b", b)) if whole is not None}
        named = self._named(given)
        self._require_interchangeable(named)
        self._require_separate(self._given | given)
        self._hold(named, stream)
        self._specs |= {name: self._inspect(name, array) for name, array in named.items()}
        self._given |= given
        self._b_is_list = is_list(self._given["b"])
        if a is not None:
            self._factors = []

    reset_operands_unchecked = reset_operands

    def release_operands(self) -> None:
        """Drops the references to the operands, and the factors, and keeps the plan."""
        self._release()
        self._factors, self._given = [], {}


@functools.cache
def _usual_placement() -> _core.Placement:
    return placement(on_gpu_by_default(None))


def direct_solver(
    a: Array, b: Array, *, options: Options = None, execution: Execution = None, stream: Any = None
) -> Any:
    """The x for which a @ x equals b, in the form of `b`.

    Args:
        a: A square matrix, a batch of them along leading axes, or a list.
        b: A vector, a matrix, a batch of matrices, or a list. A list goes with a batch of as many members.
        options: A `DirectSolverOptions`, or a dict of its fields.
        execution: "cpu" or "cuda". By default a GPU if there is one, even for operands on the host.
        stream: The operands' package's stream, or an address. By default that package's current stream.
    """
    if options is None and not (is_list(a) or is_list(b) or root_logs()):
        where = _usual_placement() if execution is None else placement(execution)
        return _core.dense(_request(), a, b, where, stream, None, True)[0]
    with DirectSolver(a, b, options, execution, stream) as solver:
        solver.plan(stream)
        solver.factorize(stream=stream)
        return solver.solve(stream=stream)
