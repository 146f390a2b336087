"""Direct solutions of sparse systems on the CPUs of an MPI job, each checked as on one rank."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from .. import _core
from .._arguments import Array, dtype_name
from ..sparse.advanced import DirectSolverMatrixType, DirectSolverMatrixViewType
from ..sparse.advanced._info import DirectSolverReport
from ..sparse.ust._operands import as_tensor
from ._collective import Collective, CollectiveOptions
from ._distributions import Distribution, Slab
from ._shares import for_axes, pair_of

__all__ = [
    "DirectSolver",
    "DirectSolverMatrixType",
    "DirectSolverMatrixViewType",
    "DirectSolverOptions",
    "InvalidDirectSolverState",
    "direct_solver",
]


class InvalidDirectSolverState(Exception):
    """A `DirectSolver` was used after it was freed."""


@dataclass(kw_only=True)
class DirectSolverOptions(CollectiveOptions):
    """As in `gnomon.sparse.advanced.DirectSolverOptions`, and one more.

    Attributes:
        gather_pattern: Rank 0 gathers the pattern, without the values, and orders it alone. It needs no parallel
            ordering.
    """

    sparse_system_type: int = DirectSolverMatrixType.GENERAL
    sparse_system_view: int = DirectSolverMatrixViewType.FULL
    dtype: Any = None
    gather_pattern: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        self.sparse_system_type = DirectSolverMatrixType(self.sparse_system_type)
        self.sparse_system_view = DirectSolverMatrixViewType(self.sparse_system_view)


class DirectSolver(Collective):
    """Analyses once, factorises whenever the values change, and solves. The arguments are `direct_solver`'s.

    Only `free`, or the end of a `with` block, gives back the factors' memory. It is collective too, so a block that
    ends in an exception, which may be one rank's alone, loses that memory.

    Attributes:
        report: A `DirectSolverReport` of the last solve, or None.
    """

    _operation = "sparse solver"
    _freed_error = InvalidDirectSolverState
    _options_class = DirectSolverOptions

    def __init__(
        self, a: Array, b: Array, /, *, distributions: Sequence[Distribution] = (Slab.X, Slab.X), options: Any = None
    ) -> None:
        super().__init__({"b": b}, options, None)
        self.report: DirectSolverReport | None = None
        self._a, sides = a, self._specs["b"]
        with self._together():
            if self._context.device_id is not None:
                raise ValueError(f"MUMPS runs on CPUs, but the job was initialized for cuda:{self._context.device_id}")
            tensor, (of_a, of_b) = as_tensor(self._operation, "a", a, None), pair_of(distributions)
            shape = self._shape = tuple(tensor.extents)
            of_a, of_b = for_axes(of_a, len(shape)), for_axes(of_b, len(sides.shape))
            common = _core.working_dtype(self._inspect("a", tensor._values).dtype, sides.dtype)
            self._dtype = dtype_name(self.options.dtype) or common
        self._of_a, self._of_b = of_a.of_shares(self._operation, shape), of_b.of_shares(self._operation, sides.shape)

    def __exit__(self, *exception: object) -> None:
        if exception[0] is not None:
            self._plan = None
        self.free()

    def _is_interchangeable(self, new: _core.Spec, old: _core.Spec) -> bool:
        return (new.dtype, new.shape) == (old.dtype, old.shape)

    def _drop_plans(self) -> None:
        if self._plan is not None:
            self._plan.free()
        self._a = None
        super()._drop_plans()

    def _pass_matrix(self, solver: _core.DistributedSparseSolver) -> None:
        with self._together():
            self._operands()
            a = *as_tensor(self._operation, "a", self._a, None)._current(), self._of_a
        claims = int(self.options.sparse_system_type), int(self.options.sparse_system_view)
        gathers = bool(self.options.gather_pattern)
        solver.analyse_or_factorize(self._ranks, a, *claims, self._dtype, gathers, self._placement)

    def _require_reset(self, a: Array, b: Array) -> None:
        self._require_live()
        if sum(each is not None for each in (a, b)) < (1 if self._held else 2):
            self._require_interchangeable({})

    def plan(self) -> None:
        """Analyses the pattern."""
        if self._plan is None:
            solver = _core.DistributedSparseSolver()
            self._timed("analysis", lambda: self._pass_matrix(solver))
            self._plan = solver

    def factorize(self) -> None:
        """For the values that `a` holds now. The analysis is done again if its pattern has changed."""
        with self._together():
            self._planned_operands()
        self._timed("factorization", lambda: self._pass_matrix(self._plan))

    def solve(self) -> Array:
        """This rank's share of the solution for the present `b`, shared out as that is."""
        with self._together():
            (b,) = self._planned_operands()
        x, *report = self._timed("solve", lambda: self._plan.solve(self._ranks, (b, self._of_b), self._placement))
        self.report = DirectSolverReport(*report)
        return x

    def reset_operands(self, *, a: Array = None, b: Array = None) -> None:
        """Replaces operands by others of the same shapes. `solve` is for the old `a` until the next `factorize`."""
        with self._together():
            self._require_reset(a, b)
            if a is not None and (shape := tuple(as_tensor(self._operation, "a", a, None).extents)) != self._shape:
                raise ValueError(f"the new a has shape {shape}; expected {self._shape}")
            self._require_each_interchangeable({} if b is None else {"b": b})
        self.reset_operands_unchecked(a=a, b=b)

    def reset_operands_unchecked(self, *, a: Array = None, b: Array = None) -> None:
        """As `reset_operands`, without comparing the new operands with the old."""
        self._require_reset(a, b)
        self._hold({} if b is None else {"b": b}, None)
        self._a = self._a if a is None else a

    def release_operands(self) -> None:
        """Drops the references to the operands, and keeps the analysis and the factors."""
        self._release()
        self._a = None


def direct_solver(
    a: Array, b: Array, /, *, distributions: Sequence[Distribution] = (Slab.X, Slab.X), options: Any = None
) -> Array:
    """This rank's share of the x for which a @ x equals b. It is shared out as `b` is.

    Args:
        a: This rank's share of a square matrix, of SciPy or PyTorch or a Tensor, in any format. For slabs of rows it is
            `whole[first:last]`.
        b: This rank's share of a vector or a matrix.
        distributions: Theirs, of any kinds.
        options: A `DirectSolverOptions`, or a dict of its fields.
    """
    solver = DirectSolver(a, b, distributions=distributions, options=options)
    try:
        solver.plan()
        solver.factorize()
        return solver.solve()
    finally:
        # What these raise, all the ranks raise, unless one was interrupted.
        if not isinstance(sys.exception(), KeyboardInterrupt | SystemExit):
            solver.free()
