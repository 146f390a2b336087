import warnings

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse as sp

import gnomon
from gnomon.distributed import sparse
from gnomon.distributed.distribution import Box, Replicated, Slab, redistribute
from gnomon.distributed.sparse import DirectSolverMatrixType as Type
from gnomon.distributed.sparse import DirectSolverMatrixViewType as View
from gnomon.linalg import LinAlgError

N = 36
SHAPES = ["grid", "a grid in no order", "arrow", "diagonal", "a grid among lone rows"]


def laplacian():
    line = 2 * np.eye(6) - np.eye(6, k=1) - np.eye(6, k=-1)
    return np.kron(line, np.eye(6)) + np.kron(np.eye(6), line)


def solved(job, a, b, **options):
    return sparse.direct_solver(sp.csr_array(job.part(a, Slab.X)), job.part(b, Slab.X), options=options)


@pytest.fixture(params=[False, True], ids=["dense", "gathered"])
def options(request):
    """A small matrix goes to MUMPS on several ranks only if its pattern may be gathered."""
    return {"gather_pattern": request.param}


@pytest.fixture(autouse=True)
def mumps(job):
    if job.on_gpu:
        with pytest.raises(ValueError, match="MUMPS runs on CPUs"):
            solved(job, np.eye(1), np.ones(1))
        pytest.skip("MUMPS runs on CPUs")
    try:
        # The sequential solver comes first here, and second in the C++ test.
        gnomon.sparse.advanced.direct_solver(
            sp.eye_array(2), np.ones(2), options={"provider": "mumps"}, execution="cpu"
        )
        job.assert_share(solved(job, 2 * np.eye(1), np.ones(1)), np.array([0.5]), Slab.X)
    except gnomon.LibraryError as error:
        if "was not found" not in str(error) and "lacks MUMPS" not in str(error):
            raise
        pytest.skip(str(error))


def test_any_distributions_solve_within_the_bound(job, options):
    scales = 10 ** job.rng.uniform(-8, 8, (2, N))
    a = (laplacian() * job.random((N, N), np.complex128))[::-1] * np.outer(*scales)
    b = job.random((N, 2))
    for of_a, of_b in zip(job.distributions(a.shape), job.distributions(b.shape)[::-1], strict=True):
        shares = sp.coo_array(job.part(a, of_a)), job.part(b, of_b)
        with sparse.DirectSolver(*shares, distributions=[of_a, of_b], options=options) as solver:
            solver.plan()
            solver.factorize()
            x = redistribute(solver.solve(), of_b, Replicated())
        residual = abs(b - a.astype(np.clongdouble) @ x).max(0)
        error = (residual / (abs(a).sum(1).max() * abs(x).max(0) + abs(b).max(0))).max()
        assert solver.report.backward_error == pytest.approx(error, rel=0.1, abs=0)
        assert error <= 1e-14
        np.testing.assert_allclose(x, gnomon.sparse.advanced.direct_solver(sp.csr_array(a), b, execution="cpu"), 1e-9)


def test_scaling_costs_no_accuracy(job, options):
    for _ in range(8):
        rows, columns = 2.0 ** job.rng.integers(-27, 27, (2, N))
        a, x = laplacian()[::-1], job.rng.integers(1, 9, N)
        found = solved(job, a * np.outer(rows, columns), rows * (a @ x), **options)
        np.testing.assert_allclose(found, job.part(x / columns, Slab.X), 1e-12)


def patterned(shape, n):
    a = sp.lil_array(5 * sp.eye_array(n))
    if shape == "arrow":
        a[0, 1:] = a[1:, 0] = 0.01
    elif shape != "diagonal":
        side = 8 if shape == "a grid among lone rows" else int(n**0.5)
        line = sp.diags_array([-1.0, 3.0, -1.0], offsets=[-1, 0, 1], shape=(side, side))
        a = sp.block_diag([sp.kronsum(line, line), a[side**2 :, side**2 :]])
    order = np.random.default_rng(0).permutation(n) if shape == "a grid in no order" else np.arange(n)
    return a.tocsr()[order][:, order]


def assert_solves_by_rows(job, a, **options):
    x, rows = job.random(a.shape[0]), job.part(np.arange(a.shape[0]), Slab.X)
    job.assert_share(sparse.direct_solver(a[rows], (a @ x)[rows], options=options), x, Slab.X, 1e-14)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("shape", SHAPES)
def test_any_pattern_of_middling_order_is_taken(job, shape):
    assert_solves_by_rows(job, patterned(shape, 1200))


@pytest.mark.parametrize("shape", SHAPES)
def test_a_large_pattern_is_ordered_in_parallel_or_refused(job, shape):
    a, refusal = patterned(shape, 4200), None
    try:
        assert_solves_by_rows(job, a)
    except gnomon.LibraryError as error:
        refusal = str(error)
    assert refusal is None or "with the option gather_pattern" in refusal
    assert refusal is None or shape != "grid" or "PT-Scotch before 7.0.5" in refusal
    assert_solves_by_rows(job, a, gather_pattern=True)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("intervals", [100, 150, 200])
def test_multiple_shooting_is_solved_though_lu_grows(job, intervals):
    step = scipy.linalg.expm(0.3 * np.array([[-1 / 6, 1], [1, -1 / 6]]))
    a = sp.lil_array(sp.eye_array(2 * intervals) - sp.kron(sp.eye_array(intervals, k=-1), step))
    a[:2, -2:] = np.eye(2)
    assert_solves_by_rows(job, a.tocsr())


def test_operands_are_released_and_reset(job):
    a, b = sp.csr_array(job.part(laplacian(), Slab.X)), job.random(N)
    own = job.part(b, Slab.X)
    with sparse.DirectSolver(a, own) as solver:
        with pytest.raises(RuntimeError, match="call plan first"):
            solver.describe()
        solver.plan()
        assert f"provider: {'mumps' if job.size == 1 else 'scalapack'}" in solver.describe()
        with pytest.raises(ValueError, match=rf"on rank {job.size - 1}: the new a has shape \(1, 36\)"):
            solver.reset_operands(a=a[:1] if job.is_last else a)
        solver.release_operands()
        with pytest.raises(RuntimeError, match="released"):
            solver.factorize()
        with pytest.raises(ValueError, match="every operand"):
            solver.reset_operands(b=own)
        solver.reset_operands_unchecked(a=2 * a, b=own)
        solver.factorize()
        job.assert_share(solver.solve(), np.linalg.solve(2 * laplacian(), b), Slab.X, 1e-14)
        solver.reset_operands(a=1j * a)
        with pytest.raises(TypeError, match="a is complex128, but the factors are float64"):
            solver.factorize()


def test_ranks_must_agree_on_the_options(job):
    if job.size == 1:
        pytest.skip("it needs two ranks")
    with pytest.raises(ValueError, match="gather_pattern is true"):
        solved(job, laplacian(), np.ones(N), gather_pattern=job.is_last)
    with pytest.raises(ValueError, match=r"the type is general, but on rank . the type is spd"):
        solved(job, laplacian(), np.ones(N), sparse_system_type=Type.SPD if job.is_last else Type.GENERAL)


def test_values_and_patterns_may_change(job, options):
    a, b = laplacian().astype(np.float32), job.random(N, np.float32)
    # The last rank has every row.
    rows = Box((0, 0), (N if job.is_last else 0, N))
    own = sp.csr_array(job.part(np.triu(a), rows))
    options |= {"sparse_system_type": Type.SPD, "sparse_system_view": View.UPPER}
    with sparse.DirectSolver(own, job.part(b, Slab.X), distributions=[rows, Slab.X], options=options) as solver:
        solver.plan()
        with pytest.raises(ValueError, match="call factorize first"):
            solver.solve()
        own.data *= -2
        with pytest.raises(LinAlgError, match="not positive definite"):
            solver.factorize()
        own.data *= -1
        solver.factorize()
        job.assert_share(solver.solve(), np.linalg.solve(2 * a, b), Slab.X, 1e-5)
        a[0, -1] = a[-1, 0] = 0.5
        solver.reset_operands(a=sp.csr_array(job.part(a, rows)))
        solver.factorize()
        job.assert_share(solver.solve(), np.linalg.solve(a, b), Slab.X, 1e-5)
    with pytest.raises(sparse.InvalidDirectSolverState):
        solver.solve()


def test_one_ranks_exception_waits_for_no_other(job, options):
    solver = sparse.DirectSolver(
        sp.csr_array(job.part(laplacian(), Slab.X)), job.part(np.ones(N), Slab.X), options=options
    )
    solver.plan()
    if job.is_last:
        with pytest.raises(ZeroDivisionError), solver:
            raise ZeroDivisionError
    assert solver.valid_state != job.is_last
    # The ranks are still in step.
    job.assert_share(solved(job, 2 * np.eye(N), np.ones(N)), np.full(N, 0.5), Slab.X)


def test_a_singular_matrix_raises_or_warns(job, options):
    floating = laplacian() - np.diag(laplacian().sum(1))
    with pytest.raises(LinAlgError, match="a is singular"):
        solved(job, np.ones((N, N)), job.random(N), **options)
    for a in (floating, floating * np.outer(*job.rng.uniform(1, 2, (2, N)))):
        with warnings.catch_warnings(action="error"), pytest.raises((LinAlgError, RuntimeWarning), match="singular"):
            solved(job, a, job.random(N), **options)


def test_bad_operands_raise_on_every_rank(job):
    last, ones = f"on rank {job.size - 1}", np.ones(N)

    def spoilt(whole, index, value):
        whole = whole.copy()
        whole[index] = value
        return whole

    with pytest.raises(LinAlgError, match=rf"{last}: a holds NaN or infinity at \(35, 1\)"):
        solved(job, spoilt(laplacian(), (-1, 1), np.nan), ones)
    with pytest.raises(LinAlgError, match=f"{last}: a is singular: column 35 is empty"):
        solved(job, spoilt(laplacian(), (slice(None), -1), 0), ones)
    with pytest.raises(LinAlgError, match="row 0 is empty"):
        solved(job, np.zeros((N, N)), ones)
    with pytest.raises(ValueError, match=rf"{last}: a is not symmetric, as its entry at \(35, 1\) shows"):
        solved(job, spoilt(laplacian(), (-1, 1), 1), ones, sparse_system_type=Type.SYMMETRIC)
    with pytest.raises(LinAlgError, match=f"{last}: the right-hand side holds NaN or infinity in row 35"):
        solved(job, laplacian(), spoilt(ones, -1, np.inf))
    for scale in (1e-200, 1e200):
        with pytest.raises(LinAlgError, match="the solution overflows or underflows"):
            solved(job, laplacian() * scale, ones / scale)
    nothing = sp.coo_array((2**30 // job.size, 2**30))
    with pytest.raises(ValueError, match=r"expected .* 2\^58 elements"):
        sparse.direct_solver(nothing, np.broadcast_to(1.0, nothing.shape[:1]))
