"""The stateful solver: its steps, what it tells, and its mistakes."""

import concurrent.futures
import logging
import os
import pickle
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import pytest
import scipy.sparse as sp
from arrays import host, on, random_array
from systems import DTYPES, Type, assert_solves, factorized, laplacian, saddle_point, shuffled, sparse_on, system

from gnomon.linalg import LinAlgError
from gnomon.sparse import advanced
from gnomon.sparse.advanced import DirectSolver, Ordering, direct_solver

Reordering = advanced.DirectSolverReorderingAlg
Matching = advanced.DirectSolverMatchingAlg


@pytest.mark.gpu
@pytest.mark.parametrize("trans", ["N", "T"])
def test_a_graph_repeats_an_unchecked_solve(trans):
    torch = pytest.importorskip("torch")
    a, b = laplacian(30, 30) + sp.eye(900, k=7), random_array((900, 3), "float64")
    operand, graph = torch.zeros(900, 3, dtype=torch.float64, device="cuda"), torch.cuda.CUDAGraph()
    with DirectSolver(torch.tensor(a.toarray()).cuda().to_sparse_csr(), operand, options={"check": False}) as solver:
        solver.plan()
        solver.factorize()
        solver.solve(trans=trans)
        with torch.cuda.graph(graph):
            x = solver.solve(trans=trans)
    for scale in (1, 3):
        operand.copy_(torch.tensor(scale * b))
        graph.replay()
        assert_solves(a if trans == "N" else a.T, host(x), scale * b)


def test_new_values_keep_the_analysis_and_a_new_entry_does_not(device):
    a, b = laplacian(12, 12), random_array(144, "float64")
    given = sparse_on(device, a.copy())
    with DirectSolver(given, on(device, b), execution=device) as solver:
        solver.plan()
        solver.factorize()
        given.data *= 3
        assert_solves(a, solver.solve(trans="T"), b)
        solver.factorize()
        assert_solves(3 * a, solver.solve(trans="T"), b)
        for other, analyses in ((a.tocsc() * 5, 1), (sp.triu(a, format="coo"), 1), (a + sp.eye(144, k=5), 2)):
            solver.reset_operands(a=sparse_on(device, other))
            with pytest.raises(RuntimeError, match="call factorize first"):
                solver.solve()
            solver.factorize()
            assert_solves(other, solver.solve(), b)
            assert_solves(other.T, solver.solve(trans="T"), b)
            assert solver.plan_info.num_analyses == analyses


@pytest.mark.parametrize("placeholder", [0, np.nan])
def test_the_values_may_come_after_the_analysis(place, placeholder):
    a, b = shuffled(80), np.ones(80)
    given, options = a.copy(), {"provider": None if place == "cuda" else place}
    given.data[:] = placeholder
    with DirectSolver(given, b, execution="cuda" if place == "cuda" else "cpu", options=options) as solver:
        solver.plan()
        with pytest.raises(LinAlgError):
            solver.factorize()
        given.data[:] = a.data
        solver.factorize()
        assert_solves(a, solver.solve(), b)


def test_it_recovers_from_a_matrix_that_is_not_definite(place):
    a, b = laplacian(15, 15), np.ones(225)
    solver = factorized(place, a, b, sparse_system_type=Type.SPD)
    device = "cuda" if place == "cuda" else "cpu"
    solver.reset_operands(a=sparse_on(device, sp.csr_array(a - sp.eye(225) / 2)))
    with pytest.raises(LinAlgError, match="not positive definite"):
        solver.factorize()
    solver.reset_operands(a=sparse_on(device, 2 * a))
    solver.factorize()
    assert_solves(2 * a, solver.solve(), b)


def test_the_order_of_the_steps(device):
    a, b = laplacian(5), np.ones(5)
    solver = DirectSolver(a, b, execution=device)
    for step in (solver.factorize, solver.solve, solver.describe):
        with pytest.raises(RuntimeError, match="call plan first"):
            step()
    solver.plan()
    solver.factorize()
    solver.reset_operands(b=np.ones((5, 3)))
    assert solver.solve().shape == (5, 3)
    with pytest.raises(ValueError, match="at least one operand"):
        solver.reset_operands()
    solver.release_operands()
    with pytest.raises(RuntimeError, match="released"):
        solver.solve()
    with pytest.raises(ValueError, match="every operand"):
        solver.reset_operands(b=b)
    solver.reset_operands_unchecked(a=a, b=b)
    solver.factorize()
    assert_solves(a, solver.solve(), b)
    for wrong in ({"a": laplacian(6)}, {"b": np.ones(6)}, {"b": b * 1j}, {"b": [b]}):
        with pytest.raises(TypeError):
            solver.reset_operands(**wrong)
    solver.free()
    with pytest.raises(advanced.InvalidDirectSolverState):
        solver.solve()


@pytest.mark.parametrize(
    ("a", "b", "words"),
    [
        (np.eye(3), np.ones(3), "expected a Tensor"),
        (sp.eye(3, 4), np.ones(3), r"shape \(3, 4\); expected a square matrix"),
        (sp.eye(3), np.ones(4), "b's length must be 3"),
        (sp.eye(3), sp.eye(3), "b is sparse"),
        ([], [], "empty list"),
        ([sp.eye(3)] * 2, [np.ones(3)], "1 right-hand sides for 2 matrices"),
        ([sp.eye(3), sp.eye(4)], np.ones((2, 3, 1)), "b must be a list too"),
        ([sp.eye(3)] * 2, np.ones((3, 3, 1)), "do not broadcast"),
        (sp.coo_array((2**30, 2**30)), np.ones(3), r"past the limit of 2\^30"),
    ],
)
def test_mistaken_operands(a, b, words):
    with pytest.raises(TypeError, match=words):
        DirectSolver(a, b, execution="cpu")


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({"options": {"sparse_system_view": 1}}, "needs a symmetric or Hermitian type"),
        ({"options": {"sparse_system_type": 9}}, "not a valid"),
        ({"options": {"provider": "cudss"}}, "expected 'klu' or 'mumps'"),
        ({"options": {"ordering": [0, 1]}}, "has 2 items, but the system has 3"),
        ({"options": {"ordering": [0, 1, 1]}}, "has 1 twice"),
        ({"options": {"ordering": [0, 1, 3]}}, "each of 0 to 2 once"),
        ({"options": {"ordering": [0, 1, 2]}, "plan_preferences": {"matching_algorithm": 5}}, "excludes matching"),
        ({"options": {"sparse_system_type": 3}, "plan_preferences": {"reordering_algorithm": 2}}, "cannot show"),
        ({"plan_preferences": {"pivot_threshold": 2}}, "expected 0 to 1"),
        ({"plan_preferences": {"nd_min_levels": 99}}, "nd_min_levels is 99"),
        ({"solution_preferences": {"ir_num_steps": -1}}, "ir_num_steps is -1"),
        ({"trans": "X"}, "trans is 'X'"),
    ],
)
def test_mistaken_options(keywords, words):
    with pytest.raises(ValueError, match=words):
        direct_solver(laplacian(3), np.ones(3), execution="cpu", **keywords)


@pytest.mark.parametrize(
    "plan",
    [
        *({"reordering_algorithm": choice} for choice in Reordering),
        *({"matching_algorithm": choice} for choice in Matching),
        *({"pivot_type": choice} for choice in (1, 2, 3, 5)),
        {"pivot_threshold": 0.5, "use_superpanels": False, "nd_min_levels": 4, "host_nthreads": 2, "max_nnz": 10**6},
    ],
    ids=str,
)
def test_each_setting_of_the_plan(device, plan):
    a, b = system(Type.GENERAL, 700), random_array(700, "float64")
    solver = factorized(device, a, b, plan)
    assert_solves(a, solver.solve(), b)
    assert_solves(a.T, solver.solve(trans="T"), b)
    for order in (solver.plan_info.row_permutation, solver.plan_info.col_permutation):
        assert sorted(order) == list(range(700))
    if plan.get("matching_algorithm") == Matching.MAX_DIAG_PRODUCT:
        assert solver.plan_info.matching_col_permutation.tolist() == list(range(700))


@pytest.mark.parametrize(
    "chosen", [{"factorization_algorithm": 1}, {"pivot_eps_algorithm": 1, "pivot_eps": 1e-10}], ids=str
)
def test_each_setting_of_the_factorization(device, chosen):
    a, b = system(Type.GENERAL, 200), np.ones(200)
    assert_solves(a, direct_solver(a, b, execution=device, factorization_preferences=chosen), b)


def test_a_refused_setting_leaves_the_factors(device):
    a, b = system(Type.GENERAL, 200), np.ones(200)
    with DirectSolver(a, b, execution=device) as solver:
        solver.plan()
        solver.factorize()
        factorized = a.copy()
        a.data *= 2
        solver.factorization_config.pivot_eps = 2
        with pytest.raises(ValueError, match="the pivot epsilon is 2"):
            solver.factorize()
        assert_solves(factorized, solver.solve(), b)


def test_a_setting_after_the_plan_takes_effect(device):
    solver = factorized(device, laplacian(9, 9))
    solver.plan_config.reordering_algorithm = Reordering.COLAMD
    solver.factorize()
    assert "COLAMD" in solver.describe()
    with pytest.raises(AttributeError):
        solver.plan_config.reordering = 1


def test_an_ordering_is_saved_and_reused(place, tmp_path):
    a, b = laplacian(60, 50), np.ones(3000)
    first = factorized(place, a, b, {"reordering_algorithm": Reordering.NESTED_DISSECTION}, sparse_system_type=Type.SPD)
    made = first.plan_info.ordering
    made.save(tmp_path / "order")
    assert (len(made.tree), made.tree.sum()) == (1023, 3000)
    for ordering in (Ordering.load(tmp_path / "order"), pickle.loads(pickle.dumps(made))):
        solver = factorized(place, a, b, ordering=ordering, sparse_system_type=Type.SPD)
        assert_solves(a, solver.solve(), b)
        assert solver.factorization_info.lu_nnz == first.factorization_info.lu_nnz
        assert np.array_equal(solver.plan_info.ordering.permutation, made.permutation)
    banded = factorized(place, a, b, ordering=np.arange(3000), sparse_system_type=Type.SPD)
    assert_solves(a, banded.solve(), b)
    assert banded.factorization_info.lu_nnz > 1.5 * first.factorization_info.lu_nnz
    other = system(Type.SPD, 3000)
    assert_solves(other, factorized(place, other, b, ordering=made).solve(), b)


def test_the_first_version_of_an_orderings_file(tmp_path):
    words = np.array([0x44524F47, 1, 3, 3, 2, 0, 1, 1, 1, 1], "int32")
    np.save(tmp_path / "good.npy", words)
    ordering = Ordering.load(tmp_path / "good.npy")
    assert (ordering.permutation.tolist(), ordering.tree.tolist()) == ([2, 0, 1], [1, 1, 1])
    for place, value, cause in ((0, 0, "no ordering"), (1, 2, "version 2"), (2, 4, "do not add up"), (4, 0, "0 twice")):
        np.save(tmp_path / "bad.npy", np.where(np.arange(10) == place, value, words).astype("int32"))
        with pytest.raises(OSError, match=cause):
            Ordering.load(tmp_path / "bad.npy")


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("kind", [Type.GENERAL, Type.SYMMETRIC, Type.HERMITIAN, Type.HPD], ids=lambda kind: kind.name)
def test_determinant_and_inertia(place, kind, dtype):
    tolerance = 1e3 * float(np.finfo(dtype).eps)
    for a in [system(kind, n, dtype, n) for n in (7, 150, 151)] + [
        shuffled(90, dtype, seed) for seed in range(4) if kind == Type.GENERAL
    ]:
        solver, dense = factorized(place, a, sparse_system_type=kind), a.toarray().astype("complex128")
        assert solver.slogdet() == pytest.approx(tuple(np.linalg.slogdet(dense)), rel=tolerance)
        if np.array_equal(dense, dense.conj().T):
            values = np.linalg.eigvalsh(dense)
            assert solver.factorization_info.inertia.tolist() == [(values > 0).sum(), (values < 0).sum()]
        else:
            with pytest.raises(ValueError, match="inertia needs"):
                solver.factorization_info.inertia  # noqa: B018


def test_the_inertia_and_the_determinant_of_a_saddle_point(place):
    a = saddle_point(200, 71)
    solver = factorized(place, a, sparse_system_type=Type.SYMMETRIC)
    assert solver.factorization_info.inertia.tolist() == [200, 71]
    assert solver.slogdet() == pytest.approx(tuple(np.linalg.slogdet(a.toarray())), rel=1e-11)


def test_the_diagonal_and_the_scales_are_those_of_the_callers_matrix(place):
    values = np.array([4e10, 9, 25e-8, 1, 49e4, 16e-3, 2])
    for kind, expected in ((Type.GENERAL, values), (Type.SPD, values**0.5)):
        found = factorized(place, sp.diags(values, format="csr"), sparse_system_type=kind).factorization_info
        scaled = found.row_scale_factors * values * found.col_scale_factors
        assert np.all((scaled > 0.2) & (scaled < 5))
        if place == "mumps":
            with pytest.raises(RuntimeError, match="mumps does not give the diagonal"):
                found.diag  # noqa: B018
        else:
            np.testing.assert_allclose(found.diag, expected, rtol=1e-15)


def test_the_memory_is_estimated_before_factorising(place):
    device = "cuda" if place == "cuda" else "cpu"
    with DirectSolver(
        laplacian(12, 12, 12), np.ones(1728), execution=device, options={"provider": None if place == "cuda" else place}
    ) as solver:
        estimates = solver.plan().memory_estimates
        peak = estimates.peak_device_memory if device == "cuda" else estimates.peak_host_memory
        assert 8 * solver.factorize().lu_nnz <= peak < 100e6


def test_the_provider_and_the_ordering_follow_the_problem():
    for a, words in (
        (laplacian(5000), "klu"),
        (laplacian(14, 14, 14), "mumps"),
        (laplacian(30, 30, 30), "nested dissection"),
    ):
        with DirectSolver(a, np.ones(a.shape[0]), execution="cpu") as solver:
            try:
                solver.plan()
            except RuntimeError as error:
                pytest.skip(str(error))
            assert words in solver.describe()


def test_deterministic_mode_repeats_its_bits(place):
    a, b = laplacian(13, 14, 15) + sp.eye(2730, k=1) / 3, random_array((2730, 3), "float64")
    first, *others = (host(factorized(place, a.tocsr(), b, deterministic=True).solve()) for _ in range(3))
    assert all(np.array_equal(first, other) for other in others)


def test_the_logger_hears_each_phase(device, caplog):
    with caplog.at_level(logging.INFO):
        direct_solver(laplacian(4), np.ones(4), execution=device)
    assert all(f"the {phase} took" in caplog.text for phase in ("analysis", "factorisation", "solve"))


def test_eight_threads(place):
    def work(seed):
        a, b = system(Type.GENERAL, 200 + seed, seed=seed), random_array(200 + seed, "float64")
        for _ in range(3):
            assert_solves(a, factorized(place, a, b).solve(), b)

    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        assert len(list(pool.map(work, range(8)))) == 8


def interrupt_a_solver(device):
    """Each step is repeated until the signal comes, which Python alone would only see between steps."""
    a, b = laplacian(36, 36, 36), np.ones(36**3)
    solver = DirectSolver(a, b, execution=device)
    for step in (solver.plan, solver.factorize):
        threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            while time.process_time() < 100:
                step()
        except KeyboardInterrupt:
            print("interrupted")
        step()
    assert_solves(a, solver.solve(), b)


def test_ctrl_c_stops_a_step_and_the_solver_goes_on(device):
    code = f"import runpy; runpy.run_path({__file__!r})['interrupt_a_solver']({device!r})"
    code = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler); " + code
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, env=environment, check=False)
    assert (done.returncode, done.stdout) == (0, "interrupted\n" * 2), done.stderr


@pytest.mark.parametrize("name", ["csr", "csc", "coo", "dia", "lil", "dok"])
def test_an_edit_in_place_is_seen_in_any_format(device, name):
    a, b = laplacian(7).asformat(name), np.ones(7)
    with DirectSolver(a, b, execution=device) as solver:
        solver.plan()
        for _ in range(2):
            solver.factorize()
            assert_solves(a, solver.solve(), b)
            a.setdiag(4.0)
            if name in ("coo", "dia"):
                a.data = a.data * 2


def test_a_real_symmetric_matrix_with_a_complex_right_side(place):
    a, b = saddle_point(20, 7), random_array(27, "complex128")
    solver = factorized(place, a, b, sparse_system_type=Type.SYMMETRIC)
    assert_solves(a, solver.solve(), b)
    assert solver.factorization_info.inertia.tolist() == [20, 7]
    solver.reset_operands(a=sparse_on("cuda" if place == "cuda" else "cpu", a * 1j))
    with pytest.raises(TypeError, match="a is complex"):
        solver.factorize()


def test_an_ordering_that_loses_its_matching_warns(place):
    with pytest.warns(RuntimeWarning, match="different orders"):
        assert len(factorized(place, shuffled(50)).plan_info.ordering.permutation) == 50
