import numpy as np
import pytest
from arrays import host, on

A, B = np.array([[2.0, 1], [1, 2]]), np.array([4.0, 5])


@pytest.mark.block("linalg.Factorization(")
def test_solvers(run, device):
    got = run(a=on(device, A), b=on(device, B), covariances=on(device, np.stack([A, 2 * A])))
    np.testing.assert_allclose(host(got.x), [1, 2])
    np.testing.assert_allclose(host(got.values), [[1, 3], [2, 6]])


@pytest.mark.block("check=False")
def test_the_unchecked_form(run, device):
    got = run(a=on(device, np.stack([A, np.ones((2, 2))])), b=on(device, B))
    np.testing.assert_allclose(host(got.x)[0], [1, 2])
    assert host(got.statuses).tolist() == [0, 2]
