import numpy as np
import pytest


@pytest.mark.block("fft.rfft(")
def test_the_first_example(run):
    got = run()
    np.testing.assert_allclose(got.spectra[7], np.fft.rfft(got.x[7]), atol=1e-9)
    np.testing.assert_allclose(got.smooth[7], np.convolve(got.x[7], np.hanning(257), "same"))
