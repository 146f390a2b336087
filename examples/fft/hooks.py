"""Fuses a window into a transform on the GPU: as a C++ expression, and as a Python function. Needs CuPy."""

import cupy

from gnomon import fft

frames = cupy.random.default_rng(0).standard_normal((100, 512), dtype="float32")
window = cupy.hanning(512).astype("float32")
expected = cupy.fft.rfft(frames * window)


def windowed(samples, offset, weights, _):
    return samples[offset] * weights[offset % 512]


for code in ({"expression": "x * data[offset % 512]"}, {"ltoir": fft.compile_prolog(windowed, "float32", "float32")}):
    spectra = fft.rfft(frames, axes=[1], prolog=fft.DeviceCallable(**code, data=window.data.ptr))
    cupy.testing.assert_allclose(spectra, expected, atol=1e-4)
print("Both windows match.")
