"""Matrices that are hard for solvers, and LAPACK's way to judge the results: ratios that must stay under 30."""

import numpy as np
from arrays import host, random_array, widest

DTYPES = ("float32", "float64", "complex64", "complex128")
FAMILIES = ("random", "graded", "ill-conditioned", "repeated", "large", "small")
THRESHOLD = 30


def adjoint(a):
    return a.conj().swapaxes(-1, -2)


def wide_dtype(dtype):
    return np.promote_types(dtype, "float64")


def orthonormal(rows, columns, dtype, seed):
    return np.linalg.qr(random_array((rows, columns), wide_dtype(dtype), seed))[0]


def matrix(family, rows, columns, dtype, kind="general", seed=0):
    """`kind` may also be "definite", "hermitian" or "symmetric". None is singular to working precision."""
    limits, k = np.finfo(dtype), min(rows, columns)
    spectrum = {
        "ill-conditioned": np.geomspace(1, 100 * k * limits.eps, k),
        "repeated": np.repeat([2.0, 1.0], [k // 2, k - k // 2]),
    }.get(family, np.random.default_rng(seed).uniform(0.05, 1, k))
    u = orthonormal(rows, k, dtype, seed)
    if kind in ("hermitian", "symmetric"):
        spectrum = spectrum * (-1.0) ** np.arange(k)
    v = orthonormal(columns, k, dtype, seed + 1) if kind == "general" else u.conj() if kind == "symmetric" else u
    a = (u * spectrum) @ adjoint(v)
    if family == "graded":
        a = np.geomspace(1, limits.eps**0.2, rows)[:, None] * a * np.geomspace(1, limits.eps**0.2, columns)
    # LAPACK's own tests go this near to overflow and underflow.
    small = float(limits.tiny) / float(limits.eps)
    a = a * {"large": 1 / small, "small": small}.get(family, 1)
    if kind != "general":
        a = (a + (a.T if kind == "symmetric" else adjoint(a))) / 2
    return a.astype(dtype)


def growing(order, dtype):
    """Wilkinson's matrix: its condition number is about its order, but each step of LU doubles its last column."""
    a = np.eye(order) - 0.99 * np.tri(order, k=-1)
    a[:, -1] = 1
    return a.astype(dtype)


def every_family(rows, columns, dtype, kind="general"):
    return np.stack([matrix(family, rows, columns, dtype, kind, seed) for seed, family in enumerate(FAMILIES)])


def wide(array):
    return widest(host(array))


def norm(a):
    """The 1-norm of each matrix."""
    return np.abs(a).sum(axis=-2).max(axis=-1, initial=0)


def assert_small(error, scale, dtype, order):
    """The norm of each matrix of `error`, in units of the order, the roundoff and `scale`."""
    ratio = np.where(norm(error) == 0, 0, norm(error) / np.maximum(scale, 1e-320)) / (
        max(order, 1) * np.finfo(dtype).eps / 2
    )
    assert np.all(ratio < THRESHOLD), ratio


def assert_equals(product, a):
    assert product.shape == a.shape
    assert_small(product - wide(a), norm(wide(a)), a.dtype, max(a.shape[-2:]))


def assert_orthonormal(q):
    assert_small(adjoint(wide(q)) @ wide(q) - np.eye(q.shape[-1]), 1, host(q).dtype, q.shape[-2])


def assert_solves(a, x, b):
    assert_small(wide(a) @ wide(x) - wide(b), norm(wide(a)) * norm(wide(x)), host(x).dtype, a.shape[-1])
