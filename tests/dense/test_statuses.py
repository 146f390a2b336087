"""Matrices that fail or are nearly singular, and the other solver pitfalls."""

import warnings

import numpy as np
import pytest
from arrays import host, on, random_array
from matrices import DTYPES, adjoint, assert_equals, assert_orthonormal, assert_solves, growing, matrix

from gnomon import linalg
from gnomon.linalg import LinAlgError, Status

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(params=["small", "library"])
def provider(request, device):
    return "small" if request.param == "small" else {"cpu": "lapack", "cuda": "cusolver"}[device]


def among_identities(a, batch, index):
    members = np.broadcast_to(np.eye(len(a), dtype=a.dtype), (*batch, *a.shape)).copy()
    members[index] = a
    return members


def test_cholesky_names_the_member_and_the_pivot(device, provider):
    a = np.array([[1.0, 2], [2, 1]])
    with pytest.raises(LinAlgError, match=r"^cholesky: a is not positive definite: pivot 2 of 2 is not positive$"):
        linalg.cholesky(on(device, a), provider=provider)
    batch = on(device, among_identities(a, (3, 50), (2, 41)))
    with pytest.raises(np.linalg.LinAlgError, match=r"member \(2, 41\) of a is not positive definite: pivot 2"):
        linalg.cholesky(batch, provider=provider)
    with pytest.raises(RuntimeError, match=r"member \(2, 41\) of b is not positive definite: pivot 2"):
        linalg.eigh(batch, b=batch, provider=provider)


@pytest.mark.parametrize("keywords", [{}, {"method": "qr"}, {"assume_a": "upper triangular"}])
def test_a_zero_pivot_is_an_error(device, provider, keywords):
    a = among_identities(np.diag([1.0, 2, 0, 4]), (9,), [3, 7])
    with pytest.raises(
        LinAlgError, match=r"member 3 of a is singular: pivot 3 of 4 is zero \(2 of the 9 members fail\)"
    ):
        linalg.solve(on(device, a), on(device, np.ones(4)), provider=provider, **keywords)


@pytest.mark.parametrize("n", [4, 50])
def test_ldl_tells_a_zero_pivot_from_a_zero_diagonal(device, n):
    a = np.kron(np.eye(n // 2), [[0.0, 1], [1, 0]])
    b = random_array((n, 1), "float64")
    assert_solves(a, linalg.solve(on(device, a), on(device, b), assume_a="sym", method="ldl"), b)
    a[-2:] = 0
    with pytest.raises(LinAlgError, match=f"pivot {n - 1} of {n} is zero"):
        linalg.solve(on(device, a), on(device, b), assume_a="sym", lower=True, method="ldl")


@pytest.mark.parametrize("dtype", DTYPES)
def test_singular_without_a_zero_pivot(device, provider, dtype):
    a = np.array([[0, 1, -4], [2, -3, 2], [5, -8, 7]], dtype)
    with pytest.raises((RuntimeWarning, LinAlgError), match="singular"):
        linalg.solve(on(device, a), on(device, np.ones(3, dtype)), provider=provider)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("n", [24, 60])
def test_growth_of_the_pivots_warns_and_qr_is_right(device, dtype, n):
    # The scale is of no account.
    whole, b = among_identities(1e-9 * growing(n, dtype), (9,), 5), random_array((n, 1), dtype)
    a, right = on(device, whole), on(device, b)
    for call in (lambda: linalg.solve(a, right), lambda: linalg.inv(a), lambda: linalg.Factorization(a)):
        with pytest.warns(RuntimeWarning, match=r"LU is unstable for member 5 of a: a pivot grew .* use QR$"):
            call()
    assert list(host(linalg.solve(a, right, check=False)[1])) == [Status.UNSTABLE * (i == 5) for i in range(9)]
    linalg.solve(a, right, check_condition=False)
    assert_solves(whole, linalg.solve(a, right, method="qr"), b)


@pytest.mark.parametrize(("dtype", "first"), [("float32", 13), ("float64", 22)])
def test_growth_warns_from_its_limit_on(device, provider, dtype, first):
    def status(n):
        return host(linalg.inv(on(device, growing(n, dtype)), provider=provider, check=False)[1])

    assert (status(first - 1), status(first)) == (Status.SUCCEEDED, Status.UNSTABLE)


@pytest.mark.parametrize("n", [24, 60])
def test_mixed_precision_does_not_hide_growth(device, n):
    with pytest.warns(RuntimeWarning, match="LU is unstable for a"):
        linalg.solve(on(device, growing(n, "float64")), on(device, np.ones(n)), mixed_precision=True)


@pytest.mark.parametrize("batch", [(), (70,)])
def test_unit_pivots_with_a_condition_of_7e10(device, provider, batch):
    a = (np.eye(32) - np.triu(np.ones((32, 32)), 1)).astype("float32")
    a, b = on(device, among_identities(a, batch, 66) if batch else a), on(device, np.ones(32, "float32"))
    words = f"{'member 66 of ' * len(batch)}a is singular to working precision"
    for call in (linalg.solve, linalg.solve_triangular):
        with pytest.warns(RuntimeWarning, match=words):
            call(a, b, provider=provider)
    for call in (linalg.inv, linalg.Factorization):
        with pytest.warns(RuntimeWarning, match=words):
            call(a, provider=provider)
    linalg.solve(a, b, provider=provider, check_condition=False)
    assert host(linalg.estimate_condition(a, provider=provider)).max() == pytest.approx(32 * 2.0**31, rel=1e-3)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("n", [4, 16, 40])
def test_the_estimate_tells_singular_members_from_sound_ones(device, n, dtype):
    sound = random_array((300, n, n), dtype)
    singular = (random_array((300, n, n - 1), "complex128" if dtype[0] == "c" else "float64", 1)).astype(dtype)
    singular = np.concatenate([singular, singular[..., :1] - singular[..., 1:2]], axis=-1)
    a = np.concatenate([sound + n * np.eye(n, dtype=dtype), singular])
    statuses = host(linalg.solve(on(device, a), on(device, np.ones(n, dtype)), check=False)[1])
    assert np.all(statuses[:300] == Status.SUCCEEDED)
    assert np.all(statuses[300:] != Status.SUCCEEDED)


def test_a_complex_symmetric_inverse(device, provider):
    a = on(device, np.array([[1, -0.5j], [-0.5j, 1]]))
    for assume_a in (None, "symmetric"):
        inverse = linalg.inv(a, assume_a=assume_a, provider=provider)
        np.testing.assert_allclose(host(inverse), [[0.8, 0.4j], [0.4j, 0.8]], atol=1e-15)
    with pytest.raises(ValueError, match="a is complex symmetric; expected a Hermitian matrix"):
        linalg.inv(a, assume_a="symmetric", method="cholesky")


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("upper", [False, True])
def test_only_the_documented_triangle_is_read(device, provider, order, upper):
    whole = matrix("random", 5, 5, "complex128", "definite")
    half = np.where(np.tri(5, dtype=bool).T if upper else np.tri(5, dtype=bool), whole, np.nan) + 3j * np.eye(5)
    a, b = on(device, np.array(half, order=order)), random_array((5, 1), "complex128")
    np.testing.assert_allclose(
        host(linalg.cholesky(a, upper=upper, provider=provider)), np.linalg.cholesky(whole, upper=upper), atol=1e-14
    )
    values, vectors = map(host, linalg.eigh(a, "U" if upper else "L", provider=provider))
    assert_equals((vectors * values) @ adjoint(vectors), whole)
    np.testing.assert_allclose(host(linalg.eigvalsh(a, "U" if upper else "L", b=a, provider=provider)), 1)
    for assume_a in ("her", "pos"):
        assert_solves(whole, linalg.solve(a, on(device, b), assume_a=assume_a, lower=not upper, provider=provider), b)


TASKS = {
    "solve": lambda a, **keywords: linalg.solve(a, a, **keywords),
    "refined": lambda a, **keywords: linalg.solve(a, a, mixed_precision=True, **keywords),
    "lstsq": lambda a, **keywords: linalg.lstsq(a, a, **keywords),
    "randomized_svd": lambda a, **keywords: linalg.randomized_svd(a, 2, **keywords),
    "newton_schulz": lambda a, **keywords: linalg.polar(a, method="newton-schulz", **keywords),
} | {
    name: getattr(linalg, name)
    for name in ("inv", "det", "estimate_condition", "lu", "ldl", "qr", "eigh", "eig", "svd", "polar")
}


@pytest.mark.parametrize("n", [4, 40])
@pytest.mark.parametrize("poison", [np.nan, np.inf])
@pytest.mark.parametrize("task", [*TASKS, "cholesky"])
def test_what_is_not_finite_is_named_and_spares_the_others(device, task, poison, n):
    call = TASKS.get(task, linalg.cholesky)
    clean = np.stack([matrix("random", n, n, "float64", "definite", seed) for seed in range(5)])
    a = clean.copy()
    a[3, 2, 1] = a[3, 1, 2] = poison
    with pytest.raises(LinAlgError, match="member 3 of a holds NaN or infinity"):
        call(on(device, a))
    results, statuses = call(on(device, a), check=False)
    assert np.flatnonzero(host(statuses)).tolist() == [3]
    expected = call(on(device, clean))
    for result, reference in zip(
        *((parts if isinstance(parts, tuple) else [parts]) for parts in (results, expected)), strict=True
    ):
        np.testing.assert_allclose(host(result)[:3], host(reference)[:3], atol=1e-9)


def test_the_unchecked_form_returns_each_status(device, provider):
    a = np.stack([np.eye(3), np.diag([1, 0, 1]), np.diag([1, 1, 1e-17]), np.diag([1, np.nan, 1])]).reshape(2, 2, 3, 3)
    x, statuses = linalg.solve(on(device, a), on(device, np.ones(3)), check=False, provider=provider)
    assert host(statuses).tolist() == [[Status.SUCCEEDED, 2], [Status.ILL_CONDITIONED, Status.NOT_FINITE]]
    assert host(x)[0, 0].tolist() == [1, 1, 1]
    assert (
        host(linalg.Factorization(on(device, a), check=False, provider=provider).statuses).tolist()
        == host(statuses).tolist()
    )


def test_a_singular_matrix_has_factors_a_determinant_and_a_condition(device, provider):
    a = np.stack([np.zeros((3, 3)), [[1.0, 2, 3], [2, 4, 6], [1, 0, 1]], [[0, 1, 2], [0, 3, 4], [0, 5, 6]]])
    p, lower, upper = map(host, linalg.lu(on(device, a), provider=provider))
    assert_equals(p @ lower @ upper, a)
    sign, logarithm = map(host, linalg.slogdet(on(device, a), provider=provider))
    assert (sign.tolist(), logarithm.tolist()) == ([0] * 3, [-np.inf] * 3)
    assert host(linalg.det(on(device, a), provider=provider)).tolist() == [0] * 3
    assert host(linalg.estimate_condition(on(device, a), provider=provider)).tolist() == [np.inf] * 3


@pytest.mark.parametrize("batch", [(), (4,)])
def test_large_singular_matrices_have_factors_too(device, batch):
    a = random_array((*batch, 70, 70), "complex64")
    a[..., [0, 41]] = 0
    assert_equals(np.linalg.matmul(*map(host, linalg.lu(on(device, a), True))), a)
    assert_equals(np.linalg.matmul(*map(host, linalg.qr(on(device, a)))), a)
    u, s, vh = map(host, linalg.svd(on(device, a)))
    assert_orthonormal(u)
    assert_equals((u * s[..., None, :]) @ vh, a)
    assert not host(linalg.det(on(device, a))).any()


@pytest.mark.parametrize(
    ("n", "dtype"),
    [(8, "float32"), (8, "complex128"), (16, "complex64"), (32, "float32"), (40, "float32"), (40, "complex128")],
)
def test_matrices_of_equal_blocks(device, n, dtype):
    """Their roundings all fall one way, so pivots shrink to nothing and sums never cancel."""
    corners = np.random.default_rng(0).integers(1, 50, (300 if n <= 32 else 6, 2, 2)) * (
        1 + 0.3j if dtype[0] == "c" else 1
    )
    corners[::2] = corners[::2, :1, :1]
    a = np.kron(corners, np.ones((n // 2, n // 2))).astype(dtype)
    assert_equals(np.linalg.matmul(*map(host, linalg.lu(on(device, a), True))), a)
    assert np.all(abs(host(linalg.det(on(device, a)))) < 1e-9)
    u, s, vh = map(host, linalg.svd(on(device, a), provider="small" if n <= 32 else None))
    assert_equals((u * s[..., None, :]) @ vh, a)
    a = a + adjoint(a)
    lower, d, _ = map(host, linalg.ldl(on(device, a), provider="small"))
    assert_equals(lower @ d @ adjoint(lower), a)
    values, vectors = map(host, linalg.eigh(on(device, a)))
    assert_equals((vectors * values[..., None, :]) @ adjoint(vectors), a)


@pytest.mark.parametrize("n", [3, 4])
@pytest.mark.parametrize("method", ["lu", "qr", "cholesky", "ldl"])
def test_no_singular_matrix_of_small_integers_passes(device, n, method):
    root = np.random.default_rng(0).integers(-5, 6, (2, 20000, n, n - 1)).astype("float64")
    general = method in ("lu", "qr")
    a = on(device, root[0] @ root[int(general)].mT)
    statuses = linalg.inv(a, assume_a=None if general else "sym", method=method, check=False)[1]
    assert np.all(host(statuses) != Status.SUCCEEDED)


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
def test_subnormal_pivots(device, dtype):
    tiny = np.finfo(dtype).tiny / 64
    a = on(device, np.diag([tiny, 2 * tiny, 4 * tiny]).astype(dtype))
    np.testing.assert_allclose(host(linalg.solve(a, a)), np.eye(3))
    np.testing.assert_allclose(host(linalg.slogdet(a).logabsdet), 3 * np.log(2 * tiny), rtol=1e-6)


def test_an_overflow_on_the_way_is_an_error(device, provider):
    a = on(device, np.float32([[2e38, 2e38], [2e38, -2e38]]))
    for call in (
        linalg.inv,
        linalg.det,
        lambda a, **keywords: linalg.svd(abs(a), **keywords),
        lambda a, **keywords: linalg.eigh(abs(a), **keywords),
    ):
        with pytest.raises(LinAlgError, match="or overflows"):
            call(a, provider=provider)


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
@pytest.mark.parametrize("shape", [(4, 4), (7, 3), (3, 7), (140, 140), (150, 40), (40, 150)])
def test_right_hand_sides_whose_norm_overflows(device, shape, dtype):
    a = 4 * np.ones(shape, dtype) + 4 * np.eye(*shape, dtype=dtype)
    b = (1 + abs(random_array((5, shape[0], 3), dtype)) % 0.5).astype(dtype)
    scales = (2.0 ** np.array([np.finfo(dtype).maxexp - 1, 0, np.finfo(dtype).minexp + 24])).astype(b.real.dtype)
    expected = np.linalg.pinv(a.astype("complex128")) @ b
    operands = on(device, np.stack([a] * 5)), on(device, b * scales)
    for x in (linalg.solve(*operands, method="qr"), linalg.lstsq(*operands)[0]):
        allowed = 20 * np.finfo(dtype).eps * np.linalg.cond(a) * abs(expected).max()
        np.testing.assert_allclose(host(x) / scales, expected, atol=allowed)


@pytest.mark.parametrize("n", [3, 140])
def test_the_residual_of_a_huge_right_hand_side(device, n):
    b = np.float32([2.0**120] + [0] * (n - 1) + [3])
    x, residuals = linalg.lstsq(on(device, np.eye(n + 1, n, dtype="float32")), on(device, b))[:2]
    np.testing.assert_array_equal(host(x), b[:n])
    np.testing.assert_allclose(host(residuals), [9])


def test_eig_keeps_what_balancing_needs(device):
    values = host(linalg.eigvals(on(device, np.array([[1, 1e200], [1e-200, 1]]))))
    np.testing.assert_allclose(np.sort(values), [0, 2], atol=1e-14)


def test_a_warning_leaves_the_result(device):
    a, b = np.diag([1e30, 1e-20]).astype("float32"), np.array([1e30, 2e-20], "float32")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        np.testing.assert_allclose(host(linalg.solve(on(device, a), on(device, b))), [1, 2], rtol=1e-6)
    assert [warning.category for warning in caught] == [RuntimeWarning]
