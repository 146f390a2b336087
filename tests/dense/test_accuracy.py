"""Scaled residuals and orthogonality, worked out by NumPy in double precision, for every family of matrices."""

import numpy as np
import pytest
import scipy.linalg
from arrays import host, on, random_array
from matrices import (
    DTYPES,
    adjoint,
    assert_equals,
    assert_orthonormal,
    assert_small,
    assert_solves,
    every_family,
    matrix,
    norm,
    wide,
)

from gnomon import linalg

pytestmark = [pytest.mark.filterwarnings("error"), pytest.mark.parametrize("dtype", DTYPES)]

# Orders for a thread, a part of a warp and a whole one; and for the libraries, in a batch and one at a time.
SQUARE = [(1, True), (3, True), (12, True), (32, True), (40, True), (70, False)]
OBLONG = [
    (3, 3, True),
    (9, 4, True),
    (5, 12, True),
    (100, 6, True),
    (20, 14, True),
    (45, 40, True),
    (40, 70, False),
    (180, 160, False),
]
squares = pytest.mark.parametrize(("n", "batched"), SQUARE)
oblongs = pytest.mark.parametrize(("m", "n", "batched"), OBLONG)


def cases(rows, columns, dtype, batched, kind="general"):
    batch = every_family(rows, columns, dtype, kind)
    return [batch] if batched else list(batch)


def times_solution(a, columns):
    return (wide(a) @ random_array((*a.shape[:-2], a.shape[-1], columns), a.dtype)).astype(a.dtype)


def with_junk_above(a):
    return np.where(np.tri(a.shape[-1], dtype=bool), a, np.nan).astype(a.dtype)


@squares
@pytest.mark.parametrize(
    ("kind", "method"),
    [("general", "lu"), ("general", "qr"), ("definite", "cholesky"), ("hermitian", "ldl"), ("symmetric", "ldl")],
)
def test_solve(device, dtype, n, batched, kind, method):
    keywords = {"assume_a": kind.replace("definite", "pos"), "lower": True, "method": method}
    for a in cases(n, n, dtype, batched, kind):
        b = times_solution(a, 2)
        given = on(device, a if kind == "general" else with_junk_above(a))
        assert_solves(a, linalg.solve(given, on(device, b), **keywords), b)


@pytest.mark.parametrize(("n", "batched"), [(6, True), (40, True), (40, False)])
@pytest.mark.parametrize(
    ("kind", "method"),
    [("general", "lu"), ("general", "qr"), ("definite", "cholesky"), ("hermitian", "ldl"), ("symmetric", "ldl")],
)
def test_factorization(device, dtype, n, batched, kind, method):
    for a in cases(n, n, dtype, batched, kind):
        factors = linalg.Factorization(on(device, a), assume_a=kind.replace("definite", "pos"), method=method)
        for trans, form in enumerate((a, a.swapaxes(-1, -2), adjoint(a))):
            b = times_solution(form, 3)
            assert_solves(form, factors.solve(on(device, b), trans=trans), b)
        assert_solves(a, factors.inv(), np.eye(n))
        assert_determinant(a, *factors.slogdet())
        if method != "qr":
            assert_estimate(a, factors.estimate_condition())


def condition_of(a):
    return np.linalg.cond(wide(a) / norm(wide(a))[..., None, None], np.inf).real


def assert_determinant(a, sign, logarithm):
    expected = np.linalg.slogdet(wide(a))
    allowed = 10 * np.finfo(a.dtype).eps * (a.shape[-1] + condition_of(a))
    assert np.all(abs(host(sign) - expected.sign) <= allowed)
    assert np.all(
        abs(host(logarithm) - expected.logabsdet) <= allowed + 10 * np.finfo(a.dtype).eps * abs(expected.logabsdet)
    )


def assert_estimate(a, estimate):
    share = host(estimate) / condition_of(a)
    assert np.all((share > 1 / 3) & (share < 1.01)), share


@squares
def test_inverse_determinant_and_condition(device, dtype, n, batched):
    for a in cases(n, n, dtype, batched):
        assert_solves(a, linalg.inv(on(device, a)), np.eye(n))
        assert_determinant(a, *linalg.slogdet(on(device, a)))
        assert_estimate(a, linalg.estimate_condition(on(device, a)))


@pytest.mark.parametrize(("n", "batched"), [(5, True), (40, True), (40, False)])
@pytest.mark.parametrize(
    ("lower", "trans", "unit"), [(True, 0, False), (False, 0, True), (False, 1, False), (True, 2, True)]
)
def test_triangular(device, dtype, n, batched, lower, trans, unit):
    for a in cases(n, n, dtype, batched, "definite")[: 4 if unit else None]:
        a = a[:4] if unit and batched else a
        triangle = np.tril(a, -unit) if lower else np.triu(a, unit)
        triangle = triangle + np.eye(n, dtype=dtype) * unit
        form = (triangle, triangle.swapaxes(-1, -2), adjoint(triangle))[trans]
        b = times_solution(form, 2)
        assert_solves(form, linalg.solve_triangular(on(device, a), on(device, b), trans, lower, unit), b)


@squares
def test_cholesky(device, dtype, n, batched):
    for a in cases(n, n, dtype, batched, "definite"):
        factor = wide(linalg.cholesky(on(device, with_junk_above(a))))
        assert np.array_equal(factor, np.tril(factor))
        assert_equals(factor @ adjoint(factor), a)


@pytest.mark.parametrize(
    ("m", "n", "batched"),
    [*((n, n, batched) for n, batched in SQUARE), (9, 4, True), (13, 20, True), (100, 6, True), (40, 70, False)],
)
def test_lu(device, dtype, m, n, batched):
    for a in cases(m, n, dtype, batched):
        p, lower, upper = map(wide, linalg.lu(on(device, a)))
        assert np.array_equal(lower, np.tril(lower))
        assert np.array_equal(upper, np.triu(upper))
        assert abs(lower).max() <= (1.001 if a.dtype.kind == "f" else 1.415)
        assert_equals(p @ lower @ upper, a)


@squares
@pytest.mark.parametrize("kind", ["hermitian", "symmetric"])
def test_ldl(device, dtype, n, batched, kind):
    for a in cases(n, n, dtype, batched, kind):
        lower, d, order = linalg.ldl(on(device, with_junk_above(a)), hermitian=kind == "hermitian")
        lower, d = wide(lower), wide(d)
        triangle = np.take_along_axis(lower, host(order)[..., None], axis=-2)
        assert np.array_equal(triangle, np.tril(triangle))
        assert_equals(lower @ d @ (adjoint(lower) if kind == "hermitian" else lower.swapaxes(-1, -2)), a)


@oblongs
@pytest.mark.parametrize("mode", ["reduced", "complete"])
def test_qr(device, dtype, m, n, batched, mode):
    for a in cases(m, n, dtype, batched):
        q, r = linalg.qr(on(device, a), mode)
        assert (q.shape, r.shape) == tuple(part.shape for part in np.linalg.qr(a, mode))
        assert np.array_equal(host(r), np.triu(host(r)))
        assert_orthonormal(q)
        assert_equals(wide(q) @ wide(r), a)


@squares
def test_eigh(device, dtype, n, batched):
    for a in cases(n, n, dtype, batched, "hermitian"):
        values, vectors = linalg.eigh(on(device, with_junk_above(a)))
        assert_orthonormal(vectors)
        assert_equals((wide(vectors) * wide(values)[..., None, :]) @ adjoint(wide(vectors)), a)
        for found in (values, linalg.eigvalsh(on(device, a))):
            assert_small((wide(found) - np.linalg.eigvalsh(wide(a)))[..., None, :], norm(wide(a)), dtype, n)


@pytest.mark.parametrize(("n", "batched"), [(7, True), (14, True), (40, True), (40, False)])
def test_a_range_and_pencils(device, dtype, n, batched):
    b = matrix("random", n, n, dtype, "definite")
    for a in cases(n, n, dtype, batched, "hermitian"):
        values, vectors = linalg.eigh(on(device, a), subset_by_index=(2, 4))
        assert_orthonormal(vectors)
        assert_small(wide(a) @ wide(vectors) - wide(vectors) * wide(values)[..., None, :], norm(wide(a)), dtype, n)
        assert_small((wide(values) - np.linalg.eigvalsh(wide(a))[..., 2:5])[..., None, :], norm(wide(a)), dtype, n)
        for pencil in (1, 2, 3):
            values, vectors = map(wide, linalg.eigh(on(device, a), b=on(device, b), type=pencil))
            left = (wide(a), wide(a) @ wide(b), wide(b) @ wide(a))[pencil - 1] @ vectors
            right = (wide(b) @ vectors if pencil == 1 else vectors) * values[..., None, :]
            assert_small(left - right, norm(wide(a)) * norm(vectors) * np.linalg.cond(b), dtype, n)
            metric = np.linalg.inv(wide(b)) if pencil == 3 else wide(b)
            assert_small(adjoint(vectors) @ metric @ vectors - np.eye(n), np.linalg.cond(b), dtype, n)


@pytest.mark.parametrize(("n", "batched"), [(1, True), (6, True), (40, False)])
def test_eig(device, dtype, n, batched):
    for a in cases(n, n, dtype, batched):
        values, vectors = map(wide, linalg.eig(on(device, a)))
        assert_small(wide(a) @ vectors - vectors * values[..., None, :], norm(wide(a)) * norm(vectors), dtype, n)
        assert_small(np.linalg.norm(vectors, axis=-2, keepdims=True) - 1, 1, dtype, n)
        trace = wide(linalg.eigvals(on(device, a))).sum(axis=-1) - np.trace(wide(a), axis1=-2, axis2=-1)
        assert_small(trace[..., None, None], norm(wide(a)), dtype, n)


@oblongs
@pytest.mark.parametrize("full", [False, True])
def test_svd(device, dtype, m, n, batched, full):
    for a in cases(m, n, dtype, batched):
        u, s, vh = linalg.svd(on(device, a), full)
        assert (u.shape[-1], vh.shape[-2]) == ((m, n) if full else (min(m, n),) * 2)
        assert_orthonormal(u)
        assert_orthonormal(adjoint(host(vh)))
        assert_equals((wide(u)[..., : min(m, n)] * wide(s)[..., None, :]) @ wide(vh)[..., : min(m, n), :], a)
        for found in (s, linalg.svdvals(on(device, a))):
            assert_small((wide(found) - np.linalg.svdvals(wide(a)))[..., None, :], norm(wide(a)), dtype, max(m, n))


@pytest.mark.parametrize("shape", [(40, 3, 3), (4, 32, 24), (2, 60, 50), (200, 170)])
def test_svd_of_deficient_rank(device, dtype, shape):
    a = random_array((*shape[:-1], 2), dtype) @ random_array((*shape[:-2], 2, shape[-1]), dtype, 1)
    a[..., 1] = 0
    for given in (a, np.ones_like(a), np.zeros_like(a)):
        u, s, vh = linalg.svd(on(device, given), False, provider="small" if shape[-1] <= 32 else None)
        assert_orthonormal(u)
        assert_orthonormal(adjoint(host(vh)))
        assert_equals((wide(u) * wide(s)[..., None, :]) @ wide(vh), given)


@pytest.mark.gpu
@pytest.mark.parametrize("batched", [False, True])
def test_cusolvers_spectra_where_ours_are_the_default(dtype, batched):
    theirs = {"provider": "cusolver"}
    for a in cases(40, 40, dtype, batched, "hermitian"):
        for subset in (None, (2, 4)):
            values, vectors = map(wide, linalg.eigh(on("cuda", a), subset_by_index=subset, **theirs))
            assert_small(wide(a) @ vectors - vectors * values[..., None, :], norm(wide(a)), dtype, 40)
            assert_small(adjoint(vectors) @ vectors - np.eye(values.shape[-1]), 1, dtype, 40)
    for a in cases(40, 40, dtype, batched):
        values, vectors = map(wide, linalg.eig(on("cuda", a), **theirs))
        assert_small(wide(a) @ vectors - vectors * values[..., None, :], norm(wide(a)) * norm(vectors), dtype, 40)
        u, s, vh = map(wide, linalg.svd(on("cuda", a), **theirs))
        assert_equals((u * s[..., None, :]) @ vh, a)
        assert_small((wide(linalg.svdvals(on("cuda", a), **theirs)) - s)[..., None, :], norm(wide(a)), dtype, 40)


def test_a_large_cholesky_factor(device, dtype):
    a = random_array((1100, 1100), dtype)
    a = a + adjoint(a) + 200 * np.eye(1100, dtype=dtype)
    assert_equals(np.linalg.cholesky(wide(a)), host(linalg.cholesky(on(device, with_junk_above(a)))))


@pytest.mark.parametrize("shape", [(300, 80), (3, 20, 50), (5, 11, 9), (5, 7, 10)])
def test_randomized_svd_recovers_a_low_rank(device, dtype, shape):
    a = random_array((*shape[:-1], 5), dtype) @ random_array((*shape[:-2], 5, shape[-1]), dtype, 1)
    u, s, vh = linalg.randomized_svd(on(device, a), 5, seed=7)
    assert_orthonormal(u)
    assert_orthonormal(adjoint(host(vh)))
    assert_equals((wide(u) * wide(s)[..., None, :]) @ wide(vh), a)


def test_randomized_svd_finds_the_leading_values(device, dtype):
    a = matrix("ill-conditioned", 200, 120, dtype)
    found = host(linalg.randomized_svd(on(device, a), 8).S)
    np.testing.assert_allclose(found, np.linalg.svdvals(a)[:8], rtol=1e-3)


@pytest.mark.parametrize(("m", "n", "batched"), [(5, 5, True), (4, 9, True), (14, 11, True), (70, 40, False)])
@pytest.mark.parametrize("method", ["svd", "newton-schulz"])
@pytest.mark.parametrize("side", ["right", "left"])
def test_polar(device, dtype, m, n, batched, method, side):
    for a in [*cases(m, n, dtype, batched), np.zeros((m, n), dtype), np.eye(m, n, 1, dtype)]:
        u, p = linalg.polar(on(device, a), side, method=method)
        assert_orthonormal(host(u) if m >= n else adjoint(host(u)))
        assert np.array_equal(host(p), adjoint(host(p)))
        assert_small(np.minimum(np.linalg.eigvalsh(wide(p)), 0)[..., None, :], norm(wide(a)), dtype, max(m, n))
        assert_equals(wide(u) @ wide(p) if side == "right" else wide(p) @ wide(u), a)


@oblongs
def test_least_squares_of_full_rank(device, dtype, m, n, batched):
    for a in cases(m, n, dtype, batched):
        unit = wide(a) / norm(wide(a))[..., None, None]
        b = (random_array((*a.shape[:-1], 2), dtype) * np.sqrt(norm(wide(a)))[..., None, None]).astype(dtype)
        by_svd = linalg.lstsq(on(device, a), on(device, b))
        assert np.all(host(by_svd.rank) == min(m, n))
        for x in map(wide, (by_svd.x, linalg.solve(on(device, a), on(device, b), method="qr"))):
            # The residual is orthogonal to the columns, and the solution lies in the span of the rows.
            scale = norm(wide(a)) * norm(x) + norm(wide(b))
            assert_small(adjoint(unit) @ (wide(a) @ x - wide(b)), scale, dtype, max(m, n))
            rows = np.linalg.qr(adjoint(unit))[0]
            assert_small(x - rows @ (adjoint(rows) @ x), norm(x) * np.linalg.cond(unit), dtype, max(m, n))


@pytest.mark.parametrize(("m", "n"), [(12, 7), (7, 12), (60, 45)])
def test_least_squares_of_deficient_rank(device, dtype, m, n):
    a, b = random_array((m, 3), dtype) @ random_array((3, n), dtype, 1), random_array(m, dtype, 2)
    x, residuals, rank, s = linalg.lstsq(on(device, a), on(device, b))
    expected, _, _, values = scipy.linalg.lstsq(wide(a), wide(b), cond=1e-4)
    assert host(rank) == 3
    allowed = 100 * np.finfo(dtype).eps
    np.testing.assert_allclose(host(x), expected, atol=allowed * abs(expected).max())
    np.testing.assert_allclose(host(s), values, atol=allowed * values[0])
    np.testing.assert_allclose(host(residuals), [np.linalg.norm(wide(a) @ expected - b) ** 2], rtol=allowed)
