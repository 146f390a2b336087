import numpy as np
import pytest
from arrays import random_array

A, B = random_array((64, 32), "float16", 1), random_array((32, 64), "float16", 2)


@pytest.mark.block("def product(")
@pytest.mark.toolkit
def test_the_product_links(run, linked):
    run(np=np, a=A, b=B, c=np.empty((64, 64), np.float32))
    assert len(linked.cubins) == 1


@pytest.mark.gpu
@pytest.mark.block("def product(")
def test_the_product(run):
    from numba import cuda

    got = run(np=np, a=cuda.to_device(A), b=cuda.to_device(B), c=cuda.device_array((64, 64), np.float32))
    np.testing.assert_allclose(got.c.copy_to_host(), A.astype(float) @ B.astype(float), atol=1e-4)
