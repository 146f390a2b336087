import numpy as np
import pytest
import scipy.sparse

from gnomon.sparse import advanced

A, B = scipy.sparse.csr_array([[2.0, 1], [1, 3]]), np.array([4.0, 7])


@pytest.mark.block("solver.factorize()")
def test_a_solve(run):
    np.testing.assert_allclose(run(a=A, b=B).x, [1, 2])


@pytest.mark.block("ordering.save(")
def test_a_saved_ordering(run):
    with advanced.DirectSolver(A, B) as solver:
        solver.plan()
        options = run(solver=solver).options
    np.testing.assert_allclose(advanced.direct_solver(A, B, options=options), [1, 2])
