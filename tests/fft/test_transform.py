"""Every provider against NumPy, over shapes, axes, strides and dtypes."""

import math

import numpy as np
import pytest
from arrays import assert_close, host, laid_out, on, random_array, seeded, shapes, some_axes, widest
from fft_providers import PROVIDERS, device_of
from hypothesis import given
from hypothesis import strategies as st

from gnomon import fft

REFERENCES = {"fft": np.fft.fftn, "ifft": np.fft.ifftn, "rfft": np.fft.rfftn, "irfft": np.fft.irfftn}


def reference(name, x, s=None, axes=None, norm=None):
    unscaled = "forward" if name.startswith("i") else "backward"
    return REFERENCES[name](widest(x), s, axes, norm or unscaled)


def result_dtype(name, dtype):
    single = dtype in ("float16", "float32", "complex64")
    if name == "irfft":
        return "float32" if single else "float64"
    return "complex64" if single else "complex128"


def check_random_transform(data, where, provider, name):
    dtypes = {"rfft": ["float32", "float64", "int16", "float16"], "irfft": ["complex64", "complex128"]}
    dtype = data.draw(st.sampled_from(dtypes.get(name, ["complex64", "complex128", "float32", "bool"])))
    shape = data.draw(shapes(max_rank=5))
    if provider == "block":
        shape = tuple(36 if extent == 37 else extent for extent in shape)
    x = data.draw(laid_out(shape, dtype))
    axes = data.draw(some_axes(len(shape)))
    s = data.draw(st.none() | st.tuples(*[st.sampled_from([shape[axis], 7, 12, 1]) for axis in axes]))
    if s is None and name == "irfft" and shape[axes[-1]] in (1, 30, 1024):
        s = [shape[axis] for axis in axes]
    norm = data.draw(st.sampled_from([None, None, "backward", "ortho", "forward"]))
    expected = reference(name, x, s, axes, norm)
    out = data.draw(st.none() | laid_out(expected.shape, result_dtype(name, dtype), writable=True))

    operand, out = on(where, x), None if out is None else on(where, out)
    before = x.copy()
    result = getattr(fft, name)(operand, axes=axes, s=s, norm=norm, out=out, options={"provider": provider})
    assert result.dtype == result_dtype(name, dtype)
    assert out is None or result is out
    assert_close(result, expected, points=math.prod(expected.shape[axis] for axis in axes))
    np.testing.assert_array_equal(host(operand), before)


@pytest.mark.parametrize("name", REFERENCES)
@pytest.mark.parametrize("provider", PROVIDERS)
def test_agrees_with_numpy(provider, name):
    where = device_of(provider)

    # Our kernel is compiled for nearly every example.
    @seeded(30 if provider == "block" else 200)
    @given(st.data())
    def check(data):
        check_random_transform(data, where, provider, name)

    check()


@pytest.mark.parametrize("provider", PROVIDERS)
def test_in_place(provider):
    where = device_of(provider)

    @seeded(12 if provider == "block" else 100)
    @given(st.data())
    def check(data):
        shape = data.draw(shapes().filter(lambda shape: 37 not in shape))
        x = data.draw(laid_out(shape, "complex64", writable=True))
        axes = data.draw(some_axes(len(shape)))
        norm = data.draw(st.sampled_from([None, "ortho"]))
        expected = reference("fft", x, None, axes, norm)
        operand = on(where, x)
        assert fft.fft(operand, axes=axes, norm=norm, options={"inplace": True, "provider": provider}) is operand
        assert_close(operand, expected)

    check()


@pytest.mark.parametrize(
    ("name", "shape", "axes", "dtype"),
    [
        ("fft", (33, 1024, 35), [1], "complex64"),
        ("fft", (4096, 70), [0], "complex64"),
        ("fft", (8192, 18), [0], "complex128"),
        ("ifft", (9, 16384), [1], "complex64"),
        ("ifft", (3, 10007), [1], "complex128"),
        ("fft", (1 << 20,), [0], "complex64"),
        ("fft", (40, 50, 60, 3), [0, 1, 2], "complex64"),
        ("rfft", (20, 32768), [1], "float32"),
        ("rfft", (1001, 600), [1, 0], "float64"),
        ("irfft", (300, 513), [1], "complex64"),
        ("irfft", (512, 513), [0, 1], "complex128"),
    ],
)
def test_large_arrays_on_the_provider_chosen(device, name, shape, axes, dtype):
    x = random_array(shape, dtype)
    result = getattr(fft, name)(on(device, x), axes=axes, norm="ortho")
    assert_close(result, reference(name, x, None, axes, "ortho"))


@pytest.mark.parametrize(("shape", "axes"), [((8, 64), [1]), ((6, 20, 3), [0, 1]), ((2, 65536), [1])])
def test_half_precision(device, shape, axes):
    torch = pytest.importorskip("torch")
    x = random_array(shape, "float16")
    spectrum = fft.rfft(torch.from_numpy(x).to(device), axes=axes, norm="ortho")
    assert spectrum.dtype == torch.complex32
    assert_close(torch.view_as_real(spectrum), widest(reference("rfft", x, None, axes, "ortho")[..., None]).view(float))
    back = fft.irfft(spectrum, axes=axes, norm="ortho")
    assert back.dtype == torch.float16
    assert_close(back, widest(x))


@pytest.mark.gpu
def test_cufft_does_long_half_precision_transforms_without_a_copy():
    import torch

    x = random_array((2, 65536, 2), "float16") / 16
    with fft.FFT(torch.view_as_complex(torch.from_numpy(x).cuda()), axes=[1]) as transform:
        transform.plan()
        assert "repack" not in transform.describe()
        result = host(torch.view_as_real(transform.execute()))
    expected = np.fft.fft(widest(x).view(complex), axis=1).view(float)
    assert np.linalg.norm(result - expected) <= np.finfo(np.float16).eps * (3 + 16) * np.linalg.norm(expected)


def test_neither_direction_is_scaled_and_every_axis_is_the_default(device):
    x = random_array((3, 4, 5), "complex128")
    assert_close(fft.ifft(fft.fft(on(device, x))), 60 * x)


@pytest.mark.parametrize(("parity", "length"), [("even", 8), ("odd", 9)])
def test_parity_gives_the_length(device, parity, length):
    x = random_array(5, "complex64")
    assert_close(fft.irfft(on(device, x), options={"last_axis_parity": parity}), reference("irfft", x, [length], [0]))


def test_lengths_without_axes_are_for_the_last_ones(device):
    x = random_array((2, 5, 6), "complex64")
    assert_close(fft.fft(on(device, x), s=(8, -1)), reference("fft", x, (8, 6), (1, 2)))


def test_a_length_of_minus_one_is_the_inputs_extent_as_in_numpy(device):
    x = random_array((4, 8), "complex64")
    assert_close(fft.irfft(on(device, x), s=(-1, -1)), reference("irfft", x, (-1, -1), (0, 1)))


def test_empty_arrays(device):
    assert fft.rfft(on(device, np.ones((0, 8))), axes=[1]).shape == (0, 5)
    np.testing.assert_array_equal(host(fft.fft(on(device, np.ones((2, 0))), axes=[1], s=[4])), np.zeros((2, 4)))


@pytest.mark.parametrize("name", ["fft", "rfft", "irfft"])
@pytest.mark.parametrize("shape", [(0, 30, 20), (3, 0, 20), (0, 0, 2), (3, 4, 0)])
@pytest.mark.parametrize("padded", [1, 2])
def test_an_empty_axis_is_padded_with_zeros(device, name, shape, padded):
    x, s = np.ones(shape, float if name == "rfft" else complex), [extent or padded for extent in shape]
    expected = getattr(np.fft, f"{name}n")(np.zeros(s), s, (0, 1, 2))
    for provider in ("builtin", None) if device == "cpu" else ("block", None):
        out = on(device, np.ones_like(expected))
        getattr(fft, name)(on(device, x), s=s, out=out, options={"provider": provider})
        np.testing.assert_array_equal(host(out), expected)


def test_a_natural_result_keeps_the_order_of_axes(device):
    x = random_array((4, 5, 6), "complex64").transpose(2, 0, 1)
    assert fft.fft(on(device, x), axes=[1], options={"result_layout": "natural"}).strides == x.strides


def test_a_wider_out_gets_its_own_precision(device):
    x = random_array(100, "complex64")
    assert_close(fft.fft(on(device, x), out=on(device, np.empty(100, np.complex128))), reference("fft", x))


def test_next_fast_length():
    fast = sorted(2**a * 3**b * 5**c * 7**d for a in range(13) for b in range(8) for c in range(6) for d in range(5))
    assert [fft.next_fast_length(n) for n in range(1, 3000)] == [fast[np.searchsorted(fast, n)] for n in range(1, 3000)]


def test_repeated_calls_follow_their_operands(device):
    x = random_array((8, 8), "complex64")
    for operand in (x, x, x.T, x[:4], x.astype(np.complex128), x.real, x):
        assert_close(fft.fft(on(device, operand), axes=[1]), reference("fft", operand, None, [1]))
