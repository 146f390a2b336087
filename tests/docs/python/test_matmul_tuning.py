import numpy as np
import pytest
from arrays import host, on, random_array

from gnomon.linalg.advanced import Algorithm, Matmul, matmul


@pytest.mark.block("product.autotune()")
def test_a_saved_algorithm(run, device):
    a = random_array((64, 64), "float64")
    got = run(Algorithm=Algorithm, Matmul=Matmul, matmul=matmul, a=on(device, a), b=on(device, a))
    np.testing.assert_allclose(host(got.c), a @ a, atol=1e-12)
