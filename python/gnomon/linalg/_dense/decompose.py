"""Triangular decompositions. Leading axes are batches; a list of arrays gives a list of results."""

from typing import Any, Literal, NamedTuple, Unpack

from ... import _core
from ..._arguments import Array, position_in
from .call import HERMITIAN, SYMMETRIC, WHOLE, Common, Reading, only, run


class QRResult(NamedTuple):
    Q: Array
    R: Array


def as_tuple(*arrays: Array) -> tuple[Array, ...]:
    return arrays


def cholesky(a: Array, *, upper: bool = False, out: Array = None, **common: Unpack[Common]) -> Any:
    """L, for a = L @ L^H, from the lower triangle; or with `upper`, U, for a = U^H @ U, from the upper one."""
    task = (_core.CholeskyTask, int(bool(upper)))
    return run("cholesky", Reading(HERMITIAN, upper), task, only, a, None, out, **common)


def lu(a: Array, permute_l: bool = False, *, p_indices: bool = False, **common: Unpack[Common]) -> Any:
    """(P, L, U), for a = P @ L @ U, as `scipy.linalg.lu` gives them. A singular matrix has them too.

    With `p_indices`, P is a vector, and a = L[P] @ U. With `permute_l` the result is (P @ L, U).
    """
    return run("lu", WHOLE, (_core.LuTask, 2 if permute_l else 0 if p_indices else 1), as_tuple, a, **common)


def ldl(a: Array, *, hermitian: bool = True, **common: Unpack[Common]) -> Any:
    """(L, D, order), for a = L @ D @ L^H, from the lower triangle, as `scipy.linalg.ldl` gives them.

    D has blocks of order 1 and 2, and L[order] is triangular. Without `hermitian`, a = L @ D @ L^T.
    """
    return run("ldl", Reading(HERMITIAN if hermitian else SYMMETRIC), (_core.LdlTask,), as_tuple, a, **common)


def qr(a: Array, mode: Literal["reduced", "complete", "r"] = "reduced", **common: Unpack[Common]) -> Any:
    """(Q, R), as `numpy.linalg.qr` gives them, or for mode "r" R alone."""
    task = (_core.QrTask, position_in(("reduced", "complete", "r"), "mode", mode))
    return run("qr", WHOLE, task, only if mode == "r" else QRResult, a, **common)
