import numpy as np
import pytest


@pytest.mark.block("generator.normal(")
def test_draws(run):
    got = run(rank=3, tensor=np.empty(0, np.float32), counts=np.zeros((100, 10), np.int32))
    assert (got.x.dtype, got.y.dtype) == (np.float64, np.float32)
    assert (got.x.std(), got.y.min(), got.counts[:, ::2].mean()) == pytest.approx((2, -1, 4), rel=0.1)
    assert not got.counts[:, 1::2].any()
