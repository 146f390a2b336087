import numpy as np
import pytest
from arrays import host, on, random_array


def arrays(**shapes):
    return {name: random_array(shape, "float64", seed) for seed, (name, shape) in enumerate(shapes.items())}


def copies(device, given):
    return {name: on(device, array.copy()) for name, array in given.items()}


def assert_near(result, expected):
    np.testing.assert_allclose(host(result), expected, atol=1e-11)


@pytest.mark.block("tensor.Einsum(")
def test_contractions(run, device):
    given = arrays(a=(2, 5, 3), b=(4, 5), t=(3, 3, 2, 2), v=(2, 2, 3, 3), r=(3, 3, 2, 2))
    a, b, t, v, r = given.values()
    got = run(**copies(device, given))
    assert_near(got.d, np.einsum("adb,cd->cba", a, b))
    assert_near(got.r, r + 0.5 * np.einsum("acik,klcd,dblj->abij", t, v, t))


@pytest.mark.block("tensor.elementwise(")
def test_element_wise_operations(run, device):
    given = arrays(a=(2, 3), b=(3, 2), v=3, x=(2, 3, 4))
    a, b, v, x = given.values()
    combined, reduced, permuted = run(**copies(device, given)).results
    assert_near(combined, (np.tanh(a) + 2 * b.T) * np.exp(v))
    assert_near(reduced, np.abs(x).max(1).T)
    np.testing.assert_allclose(host(permuted), x.transpose(2, 0, 1) / 2, rtol=1e-3)


@pytest.mark.block("tensor.BlockSparseTensor(")
def test_blocks(run, device):
    got = run(**copies(device, arrays(values=904)))
    block, dense = got.results[0]
    assert_near(dense, host(got.a.to_dense()) @ host(got.a.to_dense()))
    assert_near(block, host(dense)[2:, 2:])
