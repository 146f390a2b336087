"""Decompositions of a distributed matrix. Each result is shared out as `a` is."""

from typing import Any, Literal, Required, TypedDict, Unpack

from ... import _core
from ..._arguments import Array, position_in
from ...linalg._dense.call import HERMITIAN, WHOLE, Reading
from ...linalg._dense.decompose import QRResult
from ...linalg._dense.spectral import EighResult
from .._context import together
from .._distributions import Distribution
from ._solve import Dense


class Common(TypedDict, total=False):
    """`distribution` is that of `a`. The others are as in `solve`."""

    distribution: Required[Distribution]
    block: int | None
    provider: str | None
    stream: Any


class _Decomposition(Dense):
    def __init__(self, operation: str, a: Array, stream: Any) -> None:
        self._operation = operation  # type: ignore[misc]
        super().__init__({"a": a}, None, stream)


def _run(
    operation: str,
    a: Array,
    reading: Reading,
    flag: bool,
    b: Array = None,
    b_distribution: Distribution | None = None,
    /,
    *,
    distribution: Distribution,
    block: int | None = None,
    provider: str | None = None,
    stream: Any = None,
) -> list[Array]:
    with _Decomposition(operation, a, stream) as call:
        with call._together() as facts:
            facts.append("there is no b" if b is None else "there is a b")
        share = call._share("a", a, distribution)
        metric = None if b is None else call._share("b", b, b_distribution or distribution)
        arguments = share, metric, reading, flag, call._dense_options(block, provider), call._placement, stream
        return _core.decompose_distributed(call._ranks, operation, *arguments)


def _chosen(operation: str, choices: tuple[str, ...], name: str, given: str) -> bool:
    """Whether it is the second."""
    with together(operation):
        return position_in(choices, name, given) == 1


def cholesky(a: Array, /, *, upper: bool = False, **common: Unpack[Common]) -> Array:
    """L, for a = L @ L^H, from the lower triangle; or with `upper`, U, for a = U^H @ U, from the upper one."""
    return _run("cholesky", a, Reading(HERMITIAN, bool(upper)), False, **common)[0]


def qr(a: Array, /, mode: Literal["reduced", "r"] = "reduced", **common: Unpack[Common]) -> Any:
    """(Q, R), as `numpy.linalg.qr` gives them, or for mode "r" R alone."""
    with_q = _chosen("qr", ("r", "reduced"), "mode", mode)
    results = _run("qr", a, WHOLE, with_q, **common)
    return QRResult(*results) if with_q else results[0]


def eigh(
    a: Array,
    /,
    UPLO: Literal["L", "U"] = "L",
    *,
    b: Array = None,
    b_distribution: Distribution | None = None,
    **common: Unpack[Common],
) -> EighResult:
    """All the eigenvalues of a Hermitian matrix, ascending, and this rank's share of its eigenvectors, as columns.

    With a positive definite `b`, by default shared out as `a` is, they are those of a x = w b x.
    """
    reading = Reading(HERMITIAN, _chosen("eigh", ("L", "U"), "UPLO", UPLO))
    return EighResult(*_run("eigh", a, reading, True, b, b_distribution, **common))


def eigvalsh(
    a: Array,
    /,
    UPLO: Literal["L", "U"] = "L",
    *,
    b: Array = None,
    b_distribution: Distribution | None = None,
    **common: Unpack[Common],
) -> Array:
    """The eigenvalues that `eigh` gives."""
    reading = Reading(HERMITIAN, _chosen("eigh", ("L", "U"), "UPLO", UPLO))
    return _run("eigh", a, reading, False, b, b_distribution, **common)[0]


def polar(a: Array, /, side: Literal["right", "left"] = "right", **common: Unpack[Common]) -> tuple[Array, Array]:
    """(U, P), for a = U @ P, or on the left a = P @ U, by Newton-Schulz steps, on any transport. `a` has full rank."""
    unitary, positive = _run("polar", a, WHOLE, _chosen("polar", ("right", "left"), "side", side), **common)
    return unitary, positive
