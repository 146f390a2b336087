"""Removes mains hum from recordings, by its spectrum and then with a moving average."""

import numpy as np

from gnomon import fft

rate = 1000
seconds = np.arange(4 * rate) / rate
clean = np.sin(2 * np.pi * np.outer([1, 2, 3], seconds))
recorded = clean + 0.5 * np.sin(2 * np.pi * 50 * seconds)

below_40_hz = np.fft.rfftfreq(seconds.size, 1 / rate) < 40
np.testing.assert_allclose(fft.spectral_filter(recorded, below_40_hz, axes=[1]), clean, atol=1e-12)

one_period = np.full((1, rate // 50), 50 / rate)
smoothed = fft.convolve(recorded, one_period, mode="same")
np.testing.assert_allclose(smoothed[:, 20:-20], clean[:, 20:-20], atol=0.02)
print("The hum is gone.")
