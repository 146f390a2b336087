"""Real mistakes raise the exception type that nvmath-python raises, with a message that names them."""

import os
import subprocess
import sys

import numpy as np
import pytest
from numpy.lib.stride_tricks import as_strided

import gnomon
from gnomon import fft

X = np.ones((4, 6), np.complex64)
READ_ONLY = np.broadcast_to(X, X.shape)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: fft.fft(np.array(1j)), ValueError, "fft: the input is a scalar"),
        (lambda: fft.fft([1, 2]), TypeError, "the operand is of type list"),
        (lambda: fft.fft(None), TypeError, "NoneType"),
        (lambda: fft.fft(np.array(["a"])), TypeError, "the operand cannot be used"),
        (lambda: fft.fft(np.array([1], "datetime64[s]")), TypeError, "datetime64"),
        (lambda: fft.fft(X.astype(np.clongdouble)), TypeError, "complex256"),
        (lambda: fft.fft(np.ma.masked_less(np.arange(4), 1)), ValueError, "masked"),
        (lambda: fft.fft(X, options={"provider": 3}), ValueError, "provider.*3"),
        (lambda: fft.fft(X, axes=[2]), ValueError, "axis 2 is out of range"),
        (lambda: fft.fft(X, axes=[1, -1]), ValueError, "twice"),
        (lambda: fft.fft(X, axes=[]), ValueError, "axes is empty"),
        (lambda: fft.fft(X, axes=[0.5]), TypeError, "expected integers"),
        (lambda: fft.fft(X, axes=[0], s=[2, 2]), ValueError, "differ in number"),
        (lambda: fft.fft(X, s=[2, 2, 2]), ValueError, "3 lengths"),
        (lambda: fft.fft(X, s=[0]), ValueError, "0 points"),
        (lambda: fft.fft(X, s=[2**61]), ValueError, r"2\^62 bytes"),
        (lambda: fft.fft(X[0], s=[10**15 + 37]), MemoryError, "planning needs"),
        (lambda: fft.fft(X, out=as_strided(X.astype(">c8"), strides=(0, 8))), ValueError, "overlap"),
        (lambda: fft.fft(X, s=[2**70]), ValueError, "64 bits"),
        (lambda: fft.fft(X[:, :0]), ValueError, "0 points"),
        (lambda: fft.irfft(X[:, :1]), ValueError, "0 points"),
        (lambda: fft.fft(X, norm="unit"), ValueError, "norm is 'unit'"),
        (lambda: fft.fft(X, direction="back"), ValueError, "direction is 'back'"),
        (lambda: fft.rfft(X), RuntimeError, "expected a real type"),
        (lambda: fft.rfft(X.real, options={"fft_type": "C2C"}), ValueError, "fft_type"),
        (lambda: fft.rfft(X.real, options={"inplace": True}), ValueError, "in place"),
        (lambda: fft.fft(X, direction=-1, options={"fft_type": "C2R"}), ValueError, "can only be forward"),
        (lambda: fft.fft(READ_ONLY, options={"inplace": True}), ValueError, "read-only"),
        (lambda: fft.fft(X, options={"blocking": False}), ValueError, "blocking"),
        (lambda: fft.fft(X, options={"provider": "cufft"}), ValueError, "no provider 'cufft' on cpu"),
        (lambda: fft.fft(X, options={"allocator": 3}), TypeError, "memalloc"),
        (lambda: fft.fft(X, options="natural"), TypeError, "FFTOptions"),
        (lambda: fft.fft(X, execution="tpu"), ValueError, "'tpu'"),
        (lambda: fft.fft(X, execution={"name": "cpu", "num_threads": 0}), ValueError, "num_threads"),
        (lambda: fft.fft(X, stream="default"), TypeError, "stream"),
        (lambda: fft.fft(X, prolog="x"), ValueError, "code for the GPU"),
        (lambda: fft.fft(X, epilog=abs), TypeError, "compile_epilog"),
        (lambda: fft.fft(X, out=X.T.copy()), ValueError, r"shape \(6, 4\)"),
        (lambda: fft.fft(X, out=X.real.copy()), TypeError, "cannot be float32"),
        (lambda: fft.fft(X.astype(complex), out=X.copy()), TypeError, "cannot be complex64"),
        (lambda: fft.fft(X, out=READ_ONLY), ValueError, "out is read-only"),
        (lambda: fft.spectral_filter(X, np.ones(4)), ValueError, r"h has shape \(4,\)"),
        (lambda: fft.spectral_filter(X.real, np.ones(6)), ValueError, r"broadcast to \(4, 4\)"),
        (lambda: fft.spectral_filter(X[:0], np.ones(6)), ValueError, "no points"),
        (lambda: fft.convolve(X, np.ones(3)), ValueError, "same number of axes"),
        (lambda: fft.convolve(X, np.ones((3, 3)), axes=[1]), ValueError, "must broadcast"),
        (lambda: fft.convolve(X, X.T, mode="valid"), ValueError, "at least as long"),
        (lambda: fft.convolve(X, X, mode="wrap"), ValueError, "mode is 'wrap'"),
        (lambda: fft.convolve(X, X, options={"provider": "fused"}), ValueError, "more than one axis"),
    ],
)
def test_a_mistake_is_named(call, error, message):
    with pytest.raises(error, match=message):
        call()
    assert (X == 1).all()


def test_work_for_a_gpu_never_moves_to_the_cpu():
    with pytest.raises(gnomon.DeviceError):
        fft.fft(X, execution={"name": "cuda", "device_id": gnomon.gpu_count()})


def test_a_library_that_was_named_is_not_passed_over(tmp_path):
    script = "import gnomon, numpy; gnomon.fft.fft(numpy.ones(4))"
    environment = os.environ | {"GNOMON_FFTW_LIBRARY": str(tmp_path / "libfftw3.so")}
    result = subprocess.run(
        [sys.executable, "-c", script], env=environment, capture_output=True, text=True, check=False
    )
    assert "LibraryError: FFTW cannot be used as GNOMON_FFTW_LIBRARY gives it" in result.stderr
