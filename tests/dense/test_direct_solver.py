"""`direct_solver` and `DirectSolver`."""

import logging

import numpy as np
import pytest
import scipy.linalg
from arrays import host, on, random_array
from matrices import DTYPES, assert_solves, matrix

from gnomon import linalg

pytestmark = pytest.mark.filterwarnings("error")


def batch_of(count, n, dtype="float64"):
    return np.stack([matrix("random", n, n, dtype, seed=seed) for seed in range(count)])


@pytest.mark.parametrize("memory", ["host", "where it runs"])
@pytest.mark.parametrize("n", [4, 40])
def test_factor_once_and_solve_many_times(device, memory, n):
    place = device if memory != "host" else "cpu"
    (a, other), b = batch_of(2, n), random_array((n, 2), "float64")
    with linalg.DirectSolver(on(place, a), on(place, b), execution=device) as solver:
        solver.plan()
        solver.factorize()
        assert_solves(a, solver.solve(), b)
        solver.reset_operands(b=on(place, np.asfortranarray(2 * b)))
        assert_solves(a, solver.solve(), 2 * b)
        solver.reset_operands(a=on(place, other.T))
        with pytest.raises(RuntimeError, match=r"call factorize\(\) first"):
            solver.solve()
        solver.factorize()
        assert_solves(other.T, solver.solve(), 2 * b)
        assert "from stored factors" in solver.describe()


@pytest.mark.parametrize("a_is_list", [False, True])
@pytest.mark.parametrize("b_is_list", [False, True])
def test_lists_and_batches_mix(device, a_is_list, b_is_list):
    a, b = batch_of(3, 4), random_array((3, 4, 2), "float32")
    given = [
        list(on(device, array)) if as_list else on(device, array) for array, as_list in ((a, a_is_list), (b, b_is_list))
    ]
    x = linalg.direct_solver(*given, execution=device)
    assert isinstance(x, list) == b_is_list
    assert_solves(a, np.stack([host(member) for member in x]), b)


@pytest.mark.parametrize("memory", ["host", "where it runs"])
@pytest.mark.parametrize("n", [4, 40])
def test_in_place(device, memory, n):
    a, b = matrix("random", n, n, "float64"), random_array((n, 2), "float64")
    factors, x = (on(device if memory != "host" else "cpu", array.copy()) for array in (a, b))
    assert linalg.direct_solver(factors, x, options={"inplace_a": True, "inplace_b": True}, execution=device) is x
    assert_solves(a, x, b)
    np.testing.assert_allclose(host(factors), scipy.linalg.lu_factor(a)[0], atol=1e-12)
    with pytest.raises(ValueError, match=r"b\[.\] is overwritten, but overlaps b"):
        linalg.direct_solver(factors, [x, x], options={"inplace_b": True})


def test_the_order_of_calls():
    a, b = np.eye(3), np.ones(3)
    solver = linalg.DirectSolver(a, b, execution="cpu")
    with pytest.raises(RuntimeError, match=r"call plan\(\) first"):
        solver.factorize()
    solver.plan()
    with pytest.raises(ValueError, match=r"the new b is float64 \(4,\)"):
        solver.reset_operands(b=np.ones(4))
    solver.release_operands()
    with pytest.raises(RuntimeError, match="released"):
        solver.factorize()
    with pytest.raises(ValueError, match="every operand"):
        solver.reset_operands(a=a)
    solver.reset_operands(a=0 * a, b=b)
    with pytest.raises(RuntimeError, match="a is singular: pivot 1 of 3 is zero"):
        solver.factorize()
    with pytest.raises(RuntimeError, match=r"call factorize\(\) first"):
        solver.solve()
    solver.free()
    with pytest.raises(linalg.InvalidDirectSolverState):
        solver.plan()


def test_it_logs_its_phases(caplog):
    with caplog.at_level(logging.INFO):
        linalg.direct_solver(np.eye(3), np.ones(3))
    assert all(f"the {phase} took" in caplog.text for phase in ("planning", "factorization", "solve"))


def test_factors_of_jax_arrays():
    import jax

    a = jax.numpy.asarray(matrix("random", 5, 5, "float32"))
    inverse = linalg.Factorization(a).inv()
    assert isinstance(inverse, jax.Array)
    assert_solves(np.asarray(a), np.asarray(inverse), np.eye(5))


@pytest.mark.gpu
@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(("batch", "n", "columns"), [((), 50, ()), ((), 7, (3,)), ((4, 3), 6, (2,)), ((5,), 40, (1,))])
def test_against_nvmath(dtype, batch, n, columns):
    import nvmath

    a = batch_of(int(np.prod(batch)), n, dtype).reshape(*batch, n, n)
    b = random_array((*batch, n, *columns), dtype)
    ours, theirs = (module.direct_solver(on("cuda", a), on("cuda", b)) for module in (linalg, nvmath.linalg))
    assert (type(ours), ours.shape, ours.dtype) == (type(theirs), theirs.shape, theirs.dtype)
    np.testing.assert_allclose(host(ours), host(theirs), atol=200 * np.finfo(dtype).eps * abs(host(theirs)).max())
