"""spectral_filter against NumPy."""

import numpy as np
import pytest
from arrays import assert_close, laid_out, on, random_array, seeded, shapes, some_axes, widest
from hypothesis import given
from hypothesis import strategies as st

from gnomon import fft


def reference(x, h, axes):
    if x.dtype.kind == "c":
        return np.fft.ifftn(np.fft.fftn(widest(x), axes=axes) * h, axes=axes)
    return np.fft.irfftn(np.fft.rfftn(widest(x), axes=axes) * h, [x.shape[axis] for axis in axes], axes)


def assert_filtered(result, x, h, axes):
    assert_close(result, reference(x, h, axes), scale=np.linalg.norm(widest(x).ravel()) * np.abs(h).max())


@pytest.mark.parametrize("provider", [None, "separate"])
@pytest.mark.parametrize(
    "dtypes", [("complex64", "complex128"), ("float32", "float64", "int8")], ids=["complex", "real"]
)
def test_agrees_with_numpy(device, dtypes, provider):
    @seeded(25 if device == "cuda" and provider is None else 120)
    @given(st.data())
    def check(data):
        x = data.draw(laid_out(data.draw(shapes()), data.draw(st.sampled_from(dtypes))))
        axes = data.draw(some_axes(x.ndim))
        bins = list(x.shape)
        if x.dtype.kind != "c":
            bins[axes[-1]] = bins[axes[-1]] // 2 + 1
        h_shape = [data.draw(st.sampled_from([n, n, 1])) for n in bins][data.draw(st.sampled_from([0, 0, 1])) :]
        h = data.draw(laid_out(h_shape, data.draw(st.sampled_from(["complex64", "float32", "complex128"]))))
        result = fft.spectral_filter(on(device, x), on(device, h), axes=axes, options={"provider": provider})
        assert result.dtype == np.result_type(np.float64 if x.dtype.kind == "i" else x.dtype, h.real.dtype)
        assert_filtered(result, x, h, axes)

    check()


@pytest.mark.parametrize("dtype", ["complex64", "float32"])
@pytest.mark.parametrize("length", [64, 256, 997, 1000, 1001, 1024, 4096, 6000, 8192, 15625, 16381, 16384])
def test_batches_are_fused_without_a_temporary_of_their_size(device, length, dtype):
    x = random_array((2**22 // length + 1, length), dtype)
    h = random_array(length if dtype == "complex64" else length // 2 + 1, "complex64")
    operand = on(device, x.copy())
    with fft.SpectralFilter(
        operand, on(device, h), axes=[1], execution={"name": "cpu", "num_threads": 2} if device == "cpu" else None
    ) as planned:
        planned.plan()
        assert "provider: fused" in planned.describe()
        assert planned._plan.workspace_bytes <= x.nbytes / 2 * (device == "cpu") + 128 * length
        assert_filtered(planned.execute(), x, h, [1])
        assert planned.execute(out=operand) is operand
    assert_filtered(operand, x, h, [1])


@pytest.mark.parametrize(("shape", "axes"), [((3, 100_000), [1]), ((512, 600), [0, 1]), ((700, 40), [0])])
@pytest.mark.parametrize("dtype", ["complex128", "float32"])
def test_large_arrays_in_place(device, shape, axes, dtype):
    x = random_array(shape, dtype)
    h = random_array((np.fft.fftn if x.dtype.kind == "c" else np.fft.rfftn)(x, axes=axes).shape, "complex64")
    operand = on(device, x.copy())
    assert_filtered(fft.spectral_filter(operand, on(device, h), axes=axes, out=operand), x, h, axes)


def test_axes_along_which_h_is_constant_are_not_transformed(device):
    planned = fft.SpectralFilter(on(device, np.ones((50, 64), np.complex64)), on(device, np.ones(64, np.float32)))
    assert planned.describe().count("step ") == (1 if device == "cuda" else 2)


def test_half_precision(device):
    x, h = random_array((9, 48), "float16"), random_array(25, "float16")
    result = fft.spectral_filter(on(device, x), on(device, h), axes=[1])
    assert result.dtype == np.float32
    assert_filtered(result, x, h, [1])
    assert_filtered(fft.spectral_filter(on(device, x), on(device, h), axes=[1], out=on(device, x.copy())), x, h, [1])


def test_an_empty_batch(device):
    assert fft.spectral_filter(on(device, np.ones((0, 8))), on(device, np.ones(5)), axes=[1]).shape == (0, 8)
