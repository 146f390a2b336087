import numpy as np
import pytest
from arrays import assert_close, on, random_array

from gnomon import fft


@pytest.mark.block("reset_operands(x=batch)")
def test_a_stateful_object(run, device):
    x, *batches = (random_array((3, 16), "float64", seed) for seed in range(3))
    got = run(fft=fft, x=on(device, x), h=on(device, np.full(9, 2.0)), batches=[on(device, b) for b in batches])
    assert_close(got.y, 2 * batches[-1])
