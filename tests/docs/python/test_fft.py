import numpy as np
import pytest
from arrays import assert_close, on, random_array


@pytest.mark.block("fft.spectral_filter(")
def test_transforms(run, device):
    frames, signal, taps = (random_array(shape, "float64") for shape in [(3, 400), 100, 9])
    given = {"frames": frames, "x": frames, "response": np.full(201, 2.0), "signal": signal, "taps": taps}
    got = run(**{name: on(device, array) for name, array in given.items()})
    assert_close(got.spectra, np.fft.rfft(frames, 512))
    assert_close(got.smooth, 2 * frames)
    assert_close(got.y, np.convolve(signal, taps, "same"))


@pytest.mark.gpu
@pytest.mark.block("fft.compile_prolog(")
def test_prologs_and_epilogs(run):
    frames, window = random_array((3, 512), "float32"), np.hanning(512).astype("float32")
    got = run(frames=on("cuda", frames), window=on("cuda", window), x=on("cuda", frames.astype("complex64")))
    assert_close(got.results[0], np.fft.rfft(frames * window))
    assert_close(got.results[1], np.fft.fft2(frames).conj() / 2)
    assert_close(got.results[2], np.fft.rfft(frames * window))


@pytest.mark.block("scipy.fft.set_backend(")
def test_the_backend_for_scipy(run):
    assert_close(run().bins, np.fft.rfft(np.ones((64, 400)), 512))
