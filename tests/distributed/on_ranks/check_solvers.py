import contextlib
import os
import warnings

import numpy as np
import pytest
from matrices import growing

import gnomon
from gnomon import distributed
from gnomon.distributed import linalg
from gnomon.distributed.distribution import BlockCyclic, Box, ProcessGrid, Replicated, Slab

N = 20
ROWS = [Slab.X, Slab.X]


def regular(job, dtype=np.float64, shape=(N, N)):
    return (job.random(shape, dtype) / 8 + 3 * np.eye(*shape)).astype(dtype)


def like(distribution):
    """Of a result of another shape."""
    return Slab.X if isinstance(distribution, Box) else distribution


@pytest.fixture
def vendor(job):
    """The keywords that make even one rank use the vendor's library."""
    keywords = {"provider": "cusolvermp" if job.on_gpu else "scalapack"}
    try:
        linalg.cholesky(job.package.eye(1), distribution=Replicated(), **keywords)
    except (gnomon.LibraryError, ValueError) as error:
        shares_a_gpu = job.on_gpu and job.size > 1 and "cuSOLVERMp needs NCCL" in str(error)
        is_required = job.on_gpu and os.environ.get("GNOMON_REQUIRE_GPU") == "1"
        if not shares_a_gpu and (is_required or "was not found" not in str(error)):
            raise
        pytest.skip(str(error))
    return keywords


def test_any_distributions_solve(job, vendor):
    a, b = job.random((N, N), np.complex128), job.random((N, 3))
    expected = np.linalg.solve(a, b)
    for turn, (of_a, of_b) in enumerate(zip(job.distributions(a.shape), job.distributions(b.shape)[::-1], strict=True)):
        shares = job.share(a, of_a, "CF"[turn % 2]), job.share(b, of_b)
        job.assert_share(linalg.solve(*shares, distributions=[of_a, of_b], **vendor), expected, of_b, 1e-13)
        job.assert_share(shares[0], a, of_a)


def test_a_direct_solver_overwrites_its_operands(job, vendor):
    a, b, other = job.random((N, N)), job.random(N), job.random(N)
    _, lower, upper = gnomon.linalg.lu(a)
    rows = BlockCyclic(ProcessGrid(shape=(job.size,)), (4,))
    for of_a, place in ((BlockCyclic(job.grid(), (4, 4)), job.share), (Slab.Y, lambda *given: job.part(*given[:2]))):
        own, sides = place(a, of_a, "F"), place(b, rows, "F")
        with linalg.DirectSolver(own, sides, distributions=[of_a, rows]) as solver:
            solver.plan()
            with pytest.raises(RuntimeError, match="call factorize first"):
                solver.solve()
            assert "no factors yet" in solver.describe()
            solver.factorize()
            assert "the method is LU" in solver.describe()
            job.assert_share(own, np.tril(lower, -1) + upper, of_a, 1e-13)
            with pytest.raises(RuntimeError, match="a was overwritten by its factors"):
                solver.factorize()
            assert solver.solve() is sides
            job.assert_share(sides, np.linalg.solve(a, b), rows, 1e-13)
            solver.reset_operands(b=place(other, rows, "F"))
            job.assert_share(solver.solve(), np.linalg.solve(a, other), rows, 1e-13)
            solver.reset_operands(a=place(2 * a, of_a, "F"), b=place(b, rows, "F"))
            solver.factorize()
            job.assert_share(solver.solve(), np.linalg.solve(2 * a, b), rows, 1e-13)
        with pytest.raises(linalg.InvalidDirectSolverState):
            solver.solve()
    shares = job.share(a, Slab.X), job.share(b, Slab.X)
    x = linalg.direct_solver(*shares, distributions=ROWS, options={"inplace_a": False, "inplace_b": False})
    for share, whole in zip((*shares, x), (a, b, np.linalg.solve(a, b)), strict=True):
        job.assert_share(share, whole, Slab.X, 1e-13)


def test_factors_serve_many_solves(job, vendor):
    a = regular(job, np.float32)
    whole = np.triu(a) + np.triu(a, 1).T
    with linalg.Factorization(job.share(a, Slab.Y), distribution=Slab.Y, assume_a="pos", block=3, **vendor) as factors:
        assert "Cholesky" in factors.describe()
        for b in (job.random(N, np.float32), job.random((N, 30), np.float32)):
            x = factors.solve(job.share(b, Slab.X), distribution=Slab.X)
            job.assert_share(x, np.linalg.solve(whole, b), Slab.X, 1e-5)
        with pytest.raises(TypeError, match="b is float64, but the factors are float32"):
            factors.solve(job.share(job.random(N), Slab.X), distribution=Slab.X)


@pytest.mark.parametrize("shape", [(N, 7), (7, N)])
def test_least_squares_and_qr(job, vendor, shape):
    a, b = job.random(shape, np.complex128), job.random((shape[0], 2))
    for where in (BlockCyclic(job.grid(), (2, 2)), job.box(shape)):
        shares = job.share(a, where), job.share(b, Slab.X)
        x = linalg.solve(*shares, distributions=[where, Slab.X], method="qr", **vendor)
        job.assert_share(x, np.linalg.lstsq(a, b)[0], Slab.X, 1e-13)
        r = np.linalg.qr(a, "r")
        found = linalg.qr(shares[0], "r", distribution=where, **vendor)
        job.assert_share(abs(found), abs(r), where if r.shape == shape else like(where), 1e-13)


@pytest.mark.parametrize(("shape", "dtype"), [((N, 7), np.float32), ((7, N), np.complex128)])
def test_right_hand_sides_whose_norm_overflows(job, vendor, shape, dtype):
    a = 4 * np.ones(shape, dtype) + 4 * np.eye(*shape, dtype=dtype)
    b = job.rng.uniform(1, 1.5, (shape[0], 3)).astype(dtype)
    scales = np.array([1, 2.0 ** (np.finfo(dtype).maxexp - 1), np.finfo(dtype).tiny * 2**24], b.real.dtype)
    shares = job.share(a, Slab.X), job.share(b * scales, Slab.X)
    x = linalg.solve(*shares, distributions=ROWS, method="qr", **vendor)
    expected = (np.linalg.pinv(a.astype(np.complex128)) @ b).real.astype(dtype)
    job.assert_share(x / job.package.asarray(scales), expected, Slab.X, 200 * np.finfo(dtype).eps)


def test_hermitian_decompositions(job, vendor):
    a, b = job.random((N, N), np.complex128), regular(job, np.complex128)
    shares = job.share(a, Slab.X), job.share(b, Slab.Y)
    factor = linalg.cholesky(shares[1], upper=True, distribution=Slab.Y, **vendor)
    job.assert_share(factor, gnomon.linalg.cholesky(b, upper=True), Slab.Y, 1e-14)
    values, vectors = linalg.eigh(shares[0], b=shares[1], distribution=Slab.X, b_distribution=Slab.Y, **vendor)
    expected = gnomon.linalg.eigh(a, b=b)
    job.assert_share(values, expected.eigenvalues, Replicated(), 1e-13)
    job.assert_share(abs(vectors), abs(expected.eigenvectors), Slab.X, 1e-11)
    values = linalg.eigvalsh(shares[0], "U", distribution=Slab.X, **vendor)
    job.assert_share(values, np.linalg.eigvalsh(a, "U"), Replicated(), 1e-13)


def test_triangular_solves_and_polar_need_no_vendor(job):
    a, b = regular(job, np.complex128), job.random((N, 9), np.complex128)
    for trans, lower, where in zip((0, 1, 2), (True, False, True), job.distributions(a.shape)[2:], strict=False):
        shares = job.share(a, where), job.share(b, Slab.Y)
        x = linalg.solve_triangular(*shares, trans, lower, trans == 1, distributions=[where, Slab.Y], block=3)
        job.assert_share(x, gnomon.linalg.solve_triangular(a, b, trans, lower, trans == 1), Slab.Y, 1e-14)
    for side in ("right", "left"):
        found = linalg.polar(job.share(b * 1e200, Slab.X), side, distribution=Slab.X)
        for share, whole, scale in zip(found, gnomon.linalg.polar(b, side), (1, 1e200), strict=True):
            job.assert_share(share / scale, whole, Slab.X, 1e-14)
    # At this order, the distance of a singular matrix from a unitary one rounds to just under 1.
    nearly = np.diag(np.float32([1] * 24 + [1e-7]))
    job.assert_share(linalg.polar(job.share(nearly, Slab.X), distribution=Slab.X)[0], np.eye(25), Slab.X, 1e-6)
    nearly[-1, -1] = 0
    with pytest.raises(linalg.LinAlgError, match="does not have full rank"):
        linalg.polar(job.share(nearly, Slab.X), distribution=Slab.X)


def test_a_numerically_singular_matrix_warns_on_every_rank(job, vendor):
    left, right = (np.linalg.qr(job.random((N, N)))[0] for _ in range(2))
    for scale, smallest in ((1e-150, 1e-12), (1e150, 1e-12), (1, 1e-18), (1e-150, 1e-18)):
        a = scale * (left * np.geomspace(1, smallest, N)) @ right
        for method in ("lu", "qr"):
            with warnings.catch_warnings(record=True, action="always") as seen:
                linalg.Factorization(job.share(a, Slab.X), distribution=Slab.X, method=method, **vendor)
            assert ["singular to working precision" in str(each.message) for each in seen] == [True] * (
                smallest < 1e-16
            )
    # One rank's filter stops them all.
    action, kind = ("error", RuntimeWarning) if job.is_last else ("ignore", RuntimeError)
    with warnings.catch_warnings(action=action), pytest.raises(kind, match="singular to working precision"):
        linalg.Factorization(job.share(a, Slab.X), distribution=Slab.X, **vendor)


def test_growth_of_the_pivots_warns_on_every_rank(job, vendor):
    def factor(order):
        linalg.Factorization(job.share(1e-9 * growing(order, float), Slab.X), distribution=Slab.X, **vendor)

    with warnings.catch_warnings(action="error"):
        factor(21)
    with pytest.warns(RuntimeWarning, match="LU is unstable for a"):
        factor(22)


def test_bad_matrices_raise_on_every_rank(job, vendor):
    a = regular(job)
    a[-1, 2] = np.inf
    with pytest.raises(linalg.LinAlgError, match=rf"on rank {job.size - 1}: a holds NaN or infinity at \(19, 2\)"):
        linalg.eigh(job.share(a, Slab.X), distribution=Slab.X, **vendor)
    a[-1, -1] = -1
    with pytest.raises(linalg.LinAlgError, match="b is not positive definite: pivot 20 of 20"):
        linalg.eigvalsh(job.share(np.eye(N), Slab.X), "U", b=job.share(a, Slab.X), distribution=Slab.X, **vendor)
    with pytest.raises(linalg.LinAlgError, match="overflow"):
        linalg.Factorization(job.share(1e307 * growing(N, float), Slab.X), distribution=Slab.X, block=2, **vendor)


def test_bad_arguments_raise_on_every_rank(job):
    a, b = job.share(regular(job), Slab.X), job.share(job.random(N), Slab.X)
    with pytest.raises(ValueError, match=r"a is \(20, 3\); expected a square matrix"):
        linalg.solve(a[:, :3], b, distributions=ROWS)
    with pytest.raises(ValueError, match=r"does not suit a b of \(3,\)"):
        linalg.solve(a, job.share(np.ones(3), Slab.X), distributions=ROWS)
    with pytest.raises(ValueError, match="the structure of a does not suit the method"):
        linalg.solve(a, b, distributions=ROWS, assume_a="symmetric")
    with pytest.raises(ValueError, match=rf"on rank {job.size - 1}: the block is 0"):
        linalg.solve_triangular(a, b, distributions=ROWS, block=0 if job.is_last else 4)
    with pytest.raises(ValueError, match="the ranks disagree") if job.size > 1 else contextlib.nullcontext():
        linalg.solve_triangular(a, b, lower=job.is_last, distributions=ROWS)
    with pytest.raises(ValueError, match="the ranks disagree" if job.size > 1 else "does not suit"):
        linalg.solve(a[:, :4], b, distributions=ROWS, method="qr", trans=int(job.is_last))
    with pytest.raises(TypeError, match="inplace_b needs b to be float64, not float32"):
        linalg.direct_solver(a, b.astype(np.float32), distributions=ROWS)
    if not job.on_gpu:
        huge = np.broadcast_to(1.0, Slab.X.shape(job.rank, (50_000 * job.size,) * 2))
        with pytest.raises(ValueError, match="ScaLAPACK's 32-bit indices"):
            linalg.Factorization(huge, distribution=Slab.X, provider="scalapack")
    if job.on_gpu and distributed.get_context().nccl_comm is None:
        with pytest.raises(ValueError, match="cuSOLVERMp needs NCCL"):
            linalg.solve(a, b, distributions=ROWS, provider="cusolvermp")
