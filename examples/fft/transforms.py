"""Transforms in one call, and planned once for many operands."""

import numpy as np

from gnomon import fft

frames = np.random.default_rng(0).standard_normal((10, 100, 3))

# Any axes of any layout. Nothing is scaled unless `norm` says, and `s` pads or cuts.
spectra = fft.rfft(frames[::-1], axes=[1], s=[128])
restored = fft.irfft(spectra, axes=[1], norm="backward")
np.testing.assert_allclose(restored[::-1, :100], frames, atol=1e-12)

with fft.FFT(frames[0], axes=[0]) as transform:
    transform.plan()
    print(transform.describe())
    for frame in frames:
        transform.reset_operand(frame)
        np.testing.assert_allclose(transform.execute(), np.fft.rfft(frame, axis=0), atol=1e-12)
