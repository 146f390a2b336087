"""Linear systems. Leading axes are batches, which broadcast; a list of arrays gives a list of results."""

import enum
from typing import Any, NamedTuple, Unpack

from ... import _core
from ..._arguments import Array, Trans, form_of
from .call import TRIANGULAR, WHOLE, Common, Method, Reading, assumed, only, run


class Status(enum.IntEnum):
    """What `check=False` returns for a matrix, but for a bad pivot. The results of one that failed are unspecified."""

    SUCCEEDED = 0
    ILL_CONDITIONED = -1
    NOT_FINITE = -2
    NOT_CONVERGED = -3
    UNSTABLE = -4


class SlogdetResult(NamedTuple):
    sign: Array
    logabsdet: Array


class LstsqResult(NamedTuple):
    x: Array
    residuals: Array
    rank: Array
    s: Array


def solve(
    a: Array,
    b: Array,
    *,
    assume_a: str | None = None,
    lower: bool = False,
    method: Method = None,
    trans: Trans = 0,
    mixed_precision: bool = False,
    check_condition: bool = True,
    out: Array = None,
    **common: Unpack[Common],
) -> Any:
    """The x for which a @ x equals b. As in NumPy, `b` is a vector only if it has one axis.

    Args:
        assume_a, lower: As in `scipy.linalg.solve`: "symmetric", "hermitian" and "positive definite" read the upper
            triangle, or with `lower` the lower one. There are also "lower triangular" and "upper triangular".
        method: "lu", "cholesky", "ldl" or "qr". By default Cholesky's for a positive definite matrix, and otherwise LU.
            QR also takes a tall or a wide matrix of full rank.
        trans: 1 or "T" solves with the transpose, and 2 or "C" with the conjugate transpose.
        mixed_precision: For double precision, factors in single and refines; if that stalls, starts again in double.
        check_condition: Warns of a matrix that is singular to working precision, or for which LU is unstable.
        out: An array of the result's shape and dtype to write and return. It may be `b`.
        common: `check`, `provider`, `execution` and `stream`.
    """
    reading, way = assumed(assume_a, lower, method)
    task = (_core.SolveTask, way, form_of(trans), bool(check_condition), bool(mixed_precision))
    return run("solve", reading, task, only, a, b, out, **common)


def solve_triangular(
    a: Array,
    b: Array,
    trans: Trans = 0,
    lower: bool = False,
    unit_diagonal: bool = False,
    *,
    check_condition: bool = True,
    out: Array = None,
    **common: Unpack[Common],
) -> Any:
    """As `scipy.linalg.solve_triangular`. The other keywords are those of `solve`."""
    task = (_core.SolveTask, 0, form_of(trans), bool(check_condition), False)
    return run("solve_triangular", Reading(TRIANGULAR, not lower, unit_diagonal), task, only, a, b, out, **common)


def inv(
    a: Array,
    *,
    assume_a: str | None = None,
    lower: bool = False,
    method: Method = None,
    check_condition: bool = True,
    out: Array = None,
    **common: Unpack[Common],
) -> Any:
    """The inverse. The keywords are those of `solve`."""
    reading, way = assumed(assume_a, lower, method)
    return run("inv", reading, (_core.InverseTask, way, bool(check_condition)), only, a, None, out, **common)


def det(a: Array, *, out: Array = None, **common: Unpack[Common]) -> Any:
    """The determinant. Where it may overflow, use `slogdet`."""
    return run("det", WHOLE, (_core.DeterminantTask, False), only, a, None, out, **common)


def slogdet(a: Array, **common: Unpack[Common]) -> Any:
    """The determinant's sign and the logarithm of its magnitude: 0 and -inf for a singular matrix."""
    return run("slogdet", WHOLE, (_core.DeterminantTask, True), SlogdetResult, a, **common)


def estimate_condition(
    a: Array,
    *,
    assume_a: str | None = None,
    lower: bool = False,
    method: Method = None,
    out: Array = None,
    **common: Unpack[Common],
) -> Any:
    """A lower bound on the condition number in the infinity norm, which is seldom under a third of it.

    It is infinite for a singular matrix. With method="qr" it is that of R. The keywords are those of `solve`.
    """
    reading, way = assumed(assume_a, lower, method)
    return run("estimate_condition", reading, (_core.ConditionTask, way), only, a, None, out, **common)


def lstsq(a: Array, b: Array, rcond: float | None = None, **common: Unpack[Common]) -> Any:
    """Of the solutions of least residual, that of least norm; the squared residuals; the rank; the singular values.

    `a` may have any shape and rank. Singular values up to `rcond` times the largest count as zero: by default epsilon
    times the longer side. Unlike NumPy's, the residuals are there whatever the rank.
    """
    cutoff = None if rcond is None else float(rcond)
    return run("lstsq", WHOLE, (_core.LeastSquaresTask, cutoff), LstsqResult, a, b, **common)
