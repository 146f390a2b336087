import numpy as np
import pytest
import scipy.sparse

from gnomon import distributed


@pytest.mark.block("linalg.eigh(")
def test_solvers(run):
    from mpi4py import MPI

    distributed.initialize(None, MPI.COMM_WORLD)
    first, last = 3 * MPI.COMM_WORLD.rank, 3 * MPI.COMM_WORLD.rank + 3
    matrix, solution = 4 * np.eye(6) + 1, np.arange(1.0, 7)
    a, f = matrix[first:last], matrix @ solution
    dense = {"a": a, "b": f[first:last], "h": a, "overlap": 2 * np.eye(6)[first:last]}
    got = run(**dense, stiffness=scipy.sparse.csr_array(matrix), f=f, first=first, last=last)
    np.testing.assert_allclose([got.x, got.u], [solution[first:last]] * 2)
    np.testing.assert_allclose(got.values, [2, 2, 2, 2, 2, 5])
    distributed.finalize()
