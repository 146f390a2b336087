import numpy as np
import pytest


@pytest.mark.gpu
@pytest.mark.block("cusparse.dgtsv2(")
def test_a_tridiagonal_system(run):
    import cupy as cp

    below, diagonal, above = cp.full(100, -1.0), cp.full(100, 4.0), cp.full(100, -1.0)
    below[0] = above[-1] = 0
    got = run(cp=cp, size=100, below=below, diagonal=diagonal, above=above, x=below + diagonal + above)
    np.testing.assert_allclose(got.x.get(), 1)
