import numpy as np
import pytest
import scipy.fft
import scipy.signal


def noise(*shape, dtype=np.float64):
    real, imaginary = np.random.default_rng(shape).standard_normal((2, *shape))
    return (real + 1j * imaginary if np.dtype(dtype).kind == "c" else real).astype(dtype)


def assert_matches(result, expected, tolerance=1e-12):
    assert result.shape == expected.shape
    assert np.linalg.norm(result - expected) <= tolerance * np.linalg.norm(expected)


@pytest.mark.parametrize("dtype", ["?", "i2", "u8", "f2", "f4", ">f8", "c8", "c16"])
def test_transforms_every_axis_in_scipys_dtype(program, device, dtype):
    x = (np.arange(60).reshape(6, 10) % 7).astype(dtype)
    result = program.fft(x, "--device", device)
    assert result.dtype == scipy.fft.fftn(x).dtype
    assert_matches(result, np.fft.fftn(x.astype(complex)), 20 * np.finfo(result.dtype).eps)


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("axes", [(0,), (-1,), (2, 0), (-2, -1)])
def test_transforms_the_given_axes(program, device, axes, order):
    x = noise(4, 6, 5, dtype=complex).copy(order)
    result = program.fft(x, "--axes", ",".join(map(str, axes)), "--device", device)
    assert_matches(result, np.fft.fftn(x, axes=axes))


@pytest.mark.parametrize("norm", ["backward", "ortho", "forward"])
def test_scales_as_numpy_does(program, norm):
    x = noise(30)
    assert_matches(program.fft(x, "--norm", norm), np.fft.fft(x, norm=norm))
    assert_matches(program.fft(x, "--norm", norm, "--inverse"), np.fft.ifft(x, norm=norm))


def test_norm_none_leaves_the_inverse_unscaled(program):
    assert_matches(program.fft(noise(30), "--norm", "none", "--inverse"), 30 * np.fft.ifft(noise(30)))


def test_inverse_undoes_a_transform_in_the_same_file(program, device):
    x = noise(12, 17, dtype=complex)
    program.save(x=x)
    program.succeed("fft", "x.npy", "-o", "x.npy", "--device", device)
    assert_matches(program.load("x"), np.fft.fftn(x))
    program.succeed("fft", "--inverse", "x.npy", "-o", "x.npy", "--device", device)
    assert_matches(program.load("x"), x)
    assert list(program.files()) == ["x.npy"]


def test_filters_a_whole_spectrum(program, device):
    x, h = noise(3, 64, dtype=complex), noise(64, dtype=complex)
    program.save(h=h)
    result = program.fft(x, "--filter", "h.npy", "--axes", "-1", "--device", device)
    assert_matches(result, np.fft.ifft(np.fft.fft(x) * h))


def test_filters_half_a_spectrum_with_a_mask(program, device):
    x, mask = noise(101), np.arange(51) < 10
    program.save(h=mask)
    assert_matches(program.fft(x, "--filter", "h.npy", "--device", device), np.fft.irfft(np.fft.rfft(x) * mask, 101))


@pytest.mark.parametrize("mode", ["full", "same", "valid"])
def test_convolves_in_each_mode(program, device, mode):
    x, kernel = noise(20, 31), noise(3, 4)
    program.save(k=kernel)
    result = program.fft(x, "--convolve", "k.npy", "--mode", mode, "--device", device)
    assert_matches(result, scipy.signal.fftconvolve(x, kernel, mode))


@pytest.mark.parametrize(
    ("axes", "kernel", "laid_out"),
    [
        ((-1,), noise(5), noise(5)[None, None, :]),
        ((0,), noise(5), noise(5)[:, None, None]),
        ((2, 0), noise(3, 4), noise(3, 4).T[:, None, :]),
    ],
)
def test_a_kernel_with_fewer_axes_lies_along_the_given_ones(program, device, axes, kernel, laid_out):
    x = noise(20, 3, 31)
    program.save(k=kernel)
    result = program.fft(x, "--convolve", "k.npy", "--axes", ",".join(map(str, axes)), "--device", device)
    assert_matches(result, scipy.signal.fftconvolve(x, laid_out, axes=axes))


@pytest.fixture(params=["ecg", "chirp"])
def signal_file(request, program):
    if request.param == "ecg":
        return request.getfixturevalue("test_data") / "signals/ecg.npy"
    seconds = np.arange(108_000) / 360
    program.save(chirp=(scipy.signal.chirp(seconds, 0.1, 300, 100) + 0.1 * noise(seconds.size)).astype(np.float32))
    return program.folder / "chirp.npy"


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_band_passes_a_long_signal(program, device, signal_file, dtype):
    taps = scipy.signal.firwin(257, [0.5, 40], pass_zero=False, fs=360).astype(dtype)
    program.save(k=taps)
    plan = program.succeed("fft", signal_file, "-o", "y.npy", "--convolve", "k.npy", "--device", device, "--describe")
    assert program.load("y").dtype == dtype
    expected = scipy.signal.fftconvolve(np.load(signal_file).astype(float), taps.astype(float))
    assert_matches(program.load("y"), expected, 1e-5)
    assert ("provider: fused" if device == "cuda" else "provider: ") in plan


@pytest.mark.filterwarnings("ignore:.*created on Python 2")
def test_reads_other_writers_files_as_numpy_does(program, test_data):
    arrays = {path: np.load(path) for path in (test_data / "file-forms").glob("*.npy")}
    numeric = {path: x for path, x in arrays.items() if x.dtype.names is None and x.ndim > 0}
    assert len(numeric) >= 17
    for path, x in numeric.items():
        program.succeed("fft", path, "-o", "y.npy")
        if np.isfinite(x).all():
            assert_matches(program.load("y"), np.fft.fftn(x.astype(complex)), 1e-6)
        else:
            assert not np.isfinite(program.load("y")).any()
