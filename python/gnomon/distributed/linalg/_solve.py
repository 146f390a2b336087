"""Dense systems."""

import operator
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from ... import _core
from ..._arguments import Array, Trans, dtype_name, form_of
from ...linalg._dense.call import TRIANGULAR, Method, Reading, assumed
from .._collective import Collective, CollectiveOptions
from .._distributions import Distribution
from .._shares import for_axes, pair_of

Share = tuple[Array, _core.Distribution]


class InvalidDirectSolverState(Exception):
    """A `DirectSolver` or a `Factorization` was used after it was freed."""


class Dense(Collective):
    """The checked operands of a dense solver."""

    _operation = "solve"
    _freed_error = InvalidDirectSolverState
    _options_class: ClassVar[type[Any]] = CollectiveOptions

    def _share(self, name: str, array: Array, distribution: Any) -> Share:
        with self._together():
            self._require_live()
            shape = self._inspect(name, array).shape
            fitted = for_axes(distribution, len(shape))
        return array, fitted.of_shares(self._operation, shape)

    def _dense_options(self, block: int | None, provider: str | None) -> _core.DistributedDenseOptions:
        with self._together():
            if not isinstance(provider, str | None):
                raise TypeError(f"provider is {provider!r}; expected a name")
            return _core.DistributedDenseOptions(None if block is None else operator.index(block), str(provider or ""))


class Factorization(Dense):
    """The factors of a matrix, for many solves. `a` may change afterwards.

    The arguments are those of `solve`. `dtype` is that of the factors, if it is to be wider than that of `a`.
    """

    def __init__(
        self,
        a: Array,
        /,
        *,
        distribution: Distribution,
        assume_a: str | None = None,
        lower: bool = False,
        unit_diagonal: bool = False,
        method: Method = None,
        dtype: Any = None,
        check_condition: bool = True,
        block: int | None = None,
        provider: str | None = None,
        stream: Any = None,
    ) -> None:
        super().__init__({"a": a}, None, stream)
        with self._together():
            (kind, upper, _), way = assumed(assume_a, lower, method)
            reading = Reading(kind, bool(upper), kind == TRIANGULAR and bool(unit_diagonal))
            settings = reading, way, bool(check_condition), dtype_name(dtype) or ""
        share, options = self._share("a", a, distribution), self._dense_options(block, provider)
        self._release()
        self._plan = self._planned(
            lambda: _core.factorize_distributed(self._ranks, share, *settings, options, False, self._placement, stream)
        )

    def solve(self, b: Array, /, *, distribution: Distribution, trans: Trans = 0, stream: Any = None) -> Array:
        """This rank's share of x, which is shared out as `b` is. `b` may not have more precision than the factors."""
        share = self._share("b", b, distribution)
        with self._together():
            form = form_of(trans)
        return self._timed("solve", lambda: self._plan.solve(self._ranks, share, False, form, self._placement, stream))


def common_dtype(specs: Mapping[str, _core.Spec]) -> str:
    return _core.working_dtype(specs["a"].dtype, specs["b"].dtype)


def solve(
    a: Array, b: Array, /, *, distributions: Sequence[Distribution], trans: Trans = 0, stream: Any = None, **how: Any
) -> Array:
    """This rank's share of the x for which a @ x equals b. It is shared out as `b` is.

    Args:
        a, b: This rank's shares of a matrix, and of a vector or a matrix, with any strides. They are left as they were.
        distributions: Theirs.
        assume_a, lower: As in `gnomon.linalg.solve`: "general", "positive definite", or "lower triangular" or "upper
            triangular", which may have a `unit_diagonal`.
        method: "qr" takes any matrix of full rank: x has the least residual if it is tall, and the least norm if wide.
        trans: 1 or "T" for the transpose of `a`, and 2 or "C" for its conjugate transpose.
        check_condition: Warns of a matrix that is singular to working precision, or for which LU is unstable.
        block: The side of the blocks that the work is shared out in.
        provider: Forces "scalapack" or "cusolvermp" on one rank, where the local solvers would serve.
    """
    with Dense({"a": a, "b": b}, None, stream) as call:
        with call._together() as facts:
            (of_a, of_b), form = pair_of(distributions), form_of(trans)
            facts.append(f"trans is {form}")
        whole, sides = call._share("a", a, of_a)[1].shape, call._share("b", b, of_b)[1].shape
        # Before the factorisation, which is long.
        if len(sides) > 2 or sides[0] != whole[-1 if form else 0]:
            raise ValueError(f"solve: a is {whole}, which does not suit a b of {sides}")
    how.setdefault("dtype", common_dtype(call._specs))
    with Factorization(a, distribution=of_a, stream=stream, **how) as factors:
        return factors.solve(b, distribution=of_b, trans=trans, stream=stream)


def solve_triangular(
    a: Array, b: Array, /, trans: Trans = 0, lower: bool = False, unit_diagonal: bool = False, **how: Any
) -> Array:
    """As `scipy.linalg.solve_triangular`, on any transport. The other keywords are those of `solve`."""
    structure = "lower triangular" if lower else "upper triangular"
    return solve(a, b, trans=trans, assume_a=structure, unit_diagonal=unit_diagonal, **how)
