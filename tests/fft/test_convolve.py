"""convolve against SciPy."""

import numpy as np
import pytest
from arrays import assert_close, host, laid_out, on, random_array, seeded, shapes, some_axes, widest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import signal

from gnomon import fft


def assert_convolved(result, x, kernel, mode, axes=None):
    # The rounding errors are those of the full result, however little of it is kept.
    full = signal.fftconvolve(np.abs(widest(x)) ** 2, np.abs(widest(kernel)) ** 2, axes=axes)
    scale = max(np.sqrt(full.sum()), np.linalg.norm(signal.fftconvolve(widest(x), widest(kernel), axes=axes)))
    assert_close(result, signal.fftconvolve(widest(x), widest(kernel), mode, axes), points=full.size, scale=scale)


@pytest.mark.parametrize("provider", [None, "separate"])
@pytest.mark.parametrize("mode", ["full", "same", "valid"])
def test_agrees_with_scipy(device, mode, provider):
    @seeded(20 if device == "cuda" and provider is None else 100)
    @given(st.data())
    def check(data):
        shape = data.draw(shapes(max_rank=3, max_size=5000))
        axes = [axis % len(shape) for axis in data.draw(some_axes(len(shape)))]
        extents = [[3, 8, 1, 17] if axis in axes else [n, 1] if n > 1 else [1, 4] for axis, n in enumerate(shape)]
        kernel_shape = [data.draw(st.sampled_from(choices)) for choices in extents]
        longer = {shape[a] > kernel_shape[a] for a in axes if 1 != shape[a] != kernel_shape[a] != 1}
        assume(mode != "valid" or len(longer) < 2)
        dtypes = st.sampled_from(["float32", "float32", "complex64", "float64"])
        x, kernel = data.draw(laid_out(shape, data.draw(dtypes))), data.draw(laid_out(kernel_shape, data.draw(dtypes)))
        result = fft.convolve(on(device, x), on(device, kernel), mode=mode, axes=axes, options={"provider": provider})
        assert result.dtype == np.result_type(x, kernel)
        assert_convolved(result, x, kernel, mode, axes)

    check()


@pytest.mark.parametrize("mode", ["full", "same", "valid"])
@pytest.mark.parametrize(
    ("shape", "kernel_shape", "dtype"),
    [
        ((300_001,), (257,), "float32"),
        ((300_000,), (1000,), "complex64"),
        ((64,), (200_000,), "float64"),
        ((100_000, 2), (33, 1), "float32"),
    ],
)
def test_long_signals_use_overlap_save(device, shape, kernel_shape, dtype, mode):
    x, kernel = random_array(shape, dtype), random_array(kernel_shape, dtype, seed=1)
    with fft.Convolution(on(device, x), on(device, kernel), mode=mode) as planned:
        planned.plan()
        assert "overlap-save)" in planned.describe() or planned._plan.output.shape == (64,)
        assert_convolved(planned.execute(), x, kernel, mode)


def test_two_long_operands(device):
    x, kernel = random_array(90_000, "float32"), random_array(70_001, "float32", seed=1)
    assert_convolved(fft.convolve(on(device, x), on(device, kernel)), x, kernel, "full")


def test_the_output_may_be_the_signal(device):
    x, kernel = random_array(50_000, "float32"), random_array(31, "float32")
    operand = on(device, x.copy())
    assert_convolved(fft.convolve(operand, on(device, kernel), mode="same", out=operand), x, kernel, "same")


def test_half_precision_operands_do_not_overflow(device):
    x = np.full(4, 300, np.float16)
    assert_convolved(fft.convolve(on(device, x), on(device, x)), x, x, "full")


def test_an_empty_operand_gives_an_empty_result(device):
    assert fft.convolve(on(device, np.ones(0)), on(device, np.ones(3))).shape == (0,)


def test_band_pass_of_an_electrocardiogram(device, test_data):
    x = np.load(test_data / "signals/ecg.npy")
    taps = signal.firwin(257, [0.5, 40], pass_zero=False, fs=360).astype(np.float32)
    expected = signal.fftconvolve(widest(x), widest(taps))
    result = host(fft.convolve(on(device, x), on(device, taps), options={"provider": "fused"}))
    assert np.linalg.norm(result - expected) <= 1e-5 * np.linalg.norm(expected)
