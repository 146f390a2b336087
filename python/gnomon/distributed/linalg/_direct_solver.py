"""nvmath-python's distributed solver: LU with partial pivoting."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ... import _core
from ..._arguments import Array
from ..._overlap import first_clash
from ...linalg._dense.call import WHOLE, assumed
from .._collective import CollectiveOptions
from .._distributions import Distribution
from .._shares import pair_of
from ._solve import Dense, common_dtype


@dataclass(kw_only=True)
class DirectSolverOptions(CollectiveOptions):
    """Options of a distributed dense solver.

    Attributes:
        inplace_a: Factorising overwrites `a` with U and, below the diagonal, L. Leave it alone until the last solve,
            and give the next matrix to `reset_operands`, even if it is in the same array.
        inplace_b: Solving overwrites `b` with the solution, and returns it.
        handle: Accepted and not used.
    """

    inplace_a: bool = True
    inplace_b: bool = True
    handle: int | None = None


class DirectSolver(Dense):
    """Plans, factorises once and solves many times. The arguments are those of `direct_solver`."""

    _operation = "direct_solver"
    _options_class = DirectSolverOptions

    def __init__(
        self, a: Array, b: Array, /, *, distributions: Sequence[Distribution], options: Any = None, stream: Any = None
    ) -> None:
        super().__init__({"a": a, "b": b}, options, stream)
        self._factors: _core.DistributedFactorization | None = None
        self._overwritten: object = None
        with self._together() as facts:
            of_a, of_b = pair_of(distributions)
            facts += [f"inplace_a is {bool(self.options.inplace_a)}", f"inplace_b is {bool(self.options.inplace_b)}"]
        self._of_a, self._of_b = self._share("a", a, of_a)[1], self._share("b", b, of_b)[1]
        self._dtype = common_dtype(self._specs)

    def _is_interchangeable(self, new: _core.Spec, old: _core.Spec) -> bool:
        return (new.dtype, new.shape) == (old.dtype, old.shape)

    def _drop_plans(self) -> None:
        super()._drop_plans()
        self._factors = self._overwritten = None

    def _description(self) -> str:
        if self._factors is None:
            return f"direct_solver: a is {self._dtype} {self._of_a.shape}\n  by LU, with no factors yet\n"
        return self._factors.describe()

    def plan(self, *, stream: Any = None) -> None:
        """Checks that the operands fit together, before either is overwritten."""
        with self._together():
            self._operands()
            whole, sides = self._of_a.shape, self._of_b.shape
            if len(whole) != 2 or len(sides) > 2 or not whole[0] == whole[1] == sides[0]:
                raise ValueError(f"a is {whole} and b is {sides}; expected (n, n), and (n,) or (n, k)")
            for name, spec in self._specs.items():
                if getattr(self.options, f"inplace_{name}") and spec.dtype != self._dtype:
                    raise TypeError(f"inplace_{name} needs {name} to be {self._dtype}, not {spec.dtype}")
        self._plan = _core.DistributedDenseOptions(None, "")

    def factorize(self, *, stream: Any = None) -> None:
        """Raises `LinAlgError` for a zero pivot, and warns of a matrix that is singular to working precision."""
        in_place = bool(self.options.inplace_a)
        with self._together():
            a, b = self._planned_operands()
            if self._overwritten is not None:
                raise RuntimeError("a was overwritten by its factors; give the next matrix to reset_operands first")
            if first_clash([(0, in_place, a), (1, bool(self.options.inplace_b), b)]):
                raise ValueError("a and b overlap, but one of them is overwritten")
            self._factors = None
            # The factors may stay in it, or in its copy on the GPU.
            self._overwritten = _core.hold(self._operation, "a", a, self._placement, stream) if in_place else None
        share = self._overwritten if in_place else a, self._of_a
        settings = WHOLE, assumed(None, False, "lu")[1], True, self._dtype, self._plan, in_place
        self._factors = self._timed(
            "factorization",
            lambda: _core.factorize_distributed(self._ranks, share, *settings, self._placement, stream),
            blocks=True,
        )

    def solve(self, *, stream: Any = None) -> Array:
        """This rank's share of the solution for the present `b`, shared out as that is."""
        with self._together():
            _, b = self._planned_operands()
            if (factors := self._factors) is None:
                raise RuntimeError("call factorize first")
        arguments = self._ranks, (b, self._of_b), bool(self.options.inplace_b), 0, self._placement, stream
        return self._timed("solve", lambda: factors.solve(*arguments), blocks=True)

    def reset_operands(self, *, a: Array = None, b: Array = None, stream: Any = None) -> None:
        """Replaces operands by others of the same package, device, dtype and shape. A new `a` must be factorised."""
        with self._together() as facts:
            self._reset({"a": a, "b": b}, stream, checked=True)
            facts.append(f"a is {'kept' if a is None else 'new'}")
        self.reset_operands_unchecked(a=a, b=b, stream=stream)

    def reset_operands_unchecked(self, *, a: Array = None, b: Array = None, stream: Any = None) -> None:
        """As `reset_operands`, without comparing the new operands with the old."""
        self._reset_together({"a": a, "b": b}, stream, checked=False)
        if a is not None:
            self._factors = self._overwritten = None

    def release_operands(self) -> None:
        """Drops the references to the operands, and the factors, and keeps the plan."""
        self._release()
        self._factors = self._overwritten = None


def direct_solver(
    a: Array, b: Array, /, *, distributions: Sequence[Distribution], options: Any = None, stream: Any = None
) -> Array:
    """This rank's share of the x for which a @ x equals b. By default it overwrites both operands.

    Args:
        a, b: This rank's shares of a square matrix, and of a vector or a matrix, with any strides.
        distributions: Theirs, of any kinds. x is shared out as `b` is.
        options: A `DirectSolverOptions`, or a dict of its fields.
        stream: The operands' package's stream, or an address. By default that package's current stream.
    """
    with DirectSolver(a, b, distributions=distributions, options=options, stream=stream) as solver:
        solver.plan(stream=stream)
        solver.factorize(stream=stream)
        return solver.solve(stream=stream)
