"""Prologs and epilogs as C++ expressions and as Python functions."""

import numpy as np
import pytest
from arrays import assert_close, on, random_array, widest

from gnomon import fft

PROVIDERS = ["block", "cufft"]


def offsets(shape, strides):
    return np.tensordot(strides, np.indices(shape), 1)


def weigh(data_in, offset, weights, _):
    return data_in[offset] * weights[offset]


def store_shifted(data_out, offset, element, shift, _):
    data_out[offset] = element + shift[0]


@pytest.mark.gpu
@pytest.mark.parametrize("provider", PROVIDERS)
@pytest.mark.parametrize(
    ("kind", "dtype", "view", "axes"),
    [
        ("C2C", "complex64", np.s_[:], [2]),
        ("C2C", "complex128", np.s_[::-1, :, ::2], [0, 2]),
        ("R2C", "float32", np.s_[:], [2]),
        ("C2R", "complex128", np.s_[..., :17], [2]),
    ],
)
@pytest.mark.parametrize("norm", [None, "ortho"])
def test_expressions_see_the_callers_offsets(provider, kind, dtype, view, axes, norm):
    x = random_array((4, 3, 64), dtype)[view]
    with fft.FFT(on("cuda", x), axes=axes, norm=norm, options={"fft_type": kind, "provider": provider}) as transform:
        transform.plan(prolog="x * (offset % 5)", epilog="x + offset % 3")
        result, layouts = transform.execute(), (transform.get_input_layout(), transform.get_output_layout())
    reference = {"C2C": np.fft.fftn, "R2C": np.fft.rfftn, "C2R": np.fft.irfftn}[kind]
    weighed = widest(x) * np.fmod(offsets(*layouts[0]), 5)
    expected = reference(weighed, axes=axes, norm=norm or ("forward" if kind == "C2R" else "backward"))
    assert_close(result, expected + offsets(*layouts[1]) % 3)


@pytest.mark.gpu
@pytest.mark.parametrize("length", [128, 37, 1 << 16])
def test_an_expression_reads_its_data_and_is_fused(length):
    x, h = random_array((3, length), "complex64"), random_array(length, "complex64", seed=1)
    factors = on("cuda", h)
    with fft.FFT(on("cuda", x), axes=[1]) as transform:
        transform.plan(
            epilog=fft.DeviceCallable(expression=f"x * conj(data[offset % {length}])", data=factors.data.ptr)
        )
        assert transform.describe().count("step ") == 1
        assert_close(transform.execute(), np.fft.fft(widest(x)) * h.conj())


@pytest.mark.gpu
def test_a_prolog_does_not_see_padding():
    x = random_array(10, "float32")
    assert_close(fft.rfft(on("cuda", x), s=[16], prolog="x + 1"), np.fft.rfft(widest(x) + 1, 16))


@pytest.mark.gpu
@pytest.mark.parametrize("provider", PROVIDERS)
@pytest.mark.parametrize(("dtype", "inplace"), [("complex64", False), ("complex128", True), ("float32", False)])
def test_python_functions(provider, dtype, inplace):
    x, weights = random_array((5, 96), dtype), random_array((5, 96), "float32", seed=1)
    result_dtype = np.result_type(dtype, np.complex64).name
    on_gpu, shift = on("cuda", weights), on("cuda", np.array([2.0]))
    result = (fft.rfft if dtype == "float32" else fft.fft)(
        on("cuda", x),
        axes=[1],
        prolog={"ltoir": fft.compile_prolog(weigh, dtype, "float32"), "data": on_gpu.data.ptr},
        epilog={"ltoir": fft.compile_epilog(store_shifted, result_dtype, "float64"), "data": shift.data.ptr},
        options={"provider": provider, "inplace": inplace},
    )
    assert_close(result, (np.fft.rfft if dtype == "float32" else np.fft.fft)(widest(x) * weights) + 2)


@pytest.mark.gpu
@pytest.mark.parametrize("provider", PROVIDERS)
def test_bad_code_is_reported(provider):
    x, options = on("cuda", np.ones(64, np.complex64)), {"provider": provider}
    with pytest.raises(ValueError, match=r'prolog\(1\).*"gain" is undefined'):
        fft.fft(x, prolog="x * gain", options=options)
    with pytest.raises(ValueError, match="for this element type"):
        fft.fft(x, prolog={"ltoir": fft.compile_prolog(weigh, "complex128", "float32")}, options=options)


@pytest.mark.toolkit
@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64", "complex128"])
def test_python_functions_compile_without_a_gpu(dtype):
    pytest.importorskip("numba_cuda")
    prolog = fft.compile_prolog(weigh, dtype, "float32", compute_capability="80")
    epilog = fft.compile_epilog(store_shifted, dtype, "float32", compute_capability="80")
    assert isinstance(prolog, bytes)
    assert prolog[:4] == epilog[:4]
    assert prolog != epilog


@pytest.mark.parametrize(
    "fields",
    [{"ltoir": "text"}, {"ltoir": 4096}, {"ltoir": b"x", "expression": "x"}, {"expression": "x", "data": np.ones(1)}],
)
def test_a_malformed_callable_is_refused(fields):
    with pytest.raises(ValueError, match="DeviceCallable"):
        fft.DeviceCallable(**fields)
