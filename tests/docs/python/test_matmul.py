import numpy as np
import pytest
from arrays import host, on, random_array

A, B = random_array((16, 8), "float64", 1), random_array((8, 4), "float64", 2)
WEIGHTS = np.arange(4.0)


def assert_near(result, expected):
    np.testing.assert_allclose(host(result), expected, atol=1e-10)


@pytest.mark.block("MatmulEpilog.GELU_BIAS")
def test_products_and_epilogs(run, device):
    bias, w2, dy = np.arange(16.0), random_array((5, 16), "float64"), random_array((5, 4), "float64")
    given = {"a": A, "b": B, "w": A, "x": B, "bias": bias, "w2": w2, "dy": dy}
    got = run(**{name: on(device, array) for name, array in given.items()})
    z = A @ B + bias[:, None]
    assert_near(got.c, A @ B)
    assert_near(got.y, z / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (z + 0.044715 * z**3))))
    assert_near(got.hidden, np.maximum(A @ B, 0))
    assert_near(got.dz, w2.T @ dy * (A @ B > 0))
    assert_near(got.sums["drelu_bgrad"], host(got.dz).sum(1))


@pytest.mark.gpu
@pytest.mark.block('epilog="tanh(x)')
def test_an_expression(run):
    got = run(a=on("cuda", A), b=on("cuda", B), weights=on("cuda", WEIGHTS))
    assert_near(got.results[0], np.tanh(A @ B) * WEIGHTS)


@pytest.mark.block("epilog=lambda")
def test_a_function(run):
    assert_near(run(np=np, a=A, b=B, weights=WEIGHTS).results[0], np.tanh(A @ B) * WEIGHTS)


@pytest.mark.block("SymmetricMatrixQualifier")
def test_a_structured_factor(run, device):
    s = random_array((8, 8), "float64")
    assert_near(run(s=on(device, s), b=on(device, B)).results[0], (np.tril(s) + np.tril(s, -1).T) @ B)
