"""Discrete Fourier transforms, spectral filters and convolution."""

from .._core import next_fast_length
from .._execution import ExecutionCPU, ExecutionCUDA
from . import scipy_backend
from ._filter import Convolution, FilterOptions, SpectralFilter, convolve, spectral_filter
from ._functions import fft, ifft, irfft, rfft
from ._hooks import DeviceCallable, compile_epilog, compile_prolog
from ._key import FFTKey, estimate_workspace_size
from ._options import FFTDirection, FFTOptions, InvalidFFTState, UnsupportedLayoutError
from ._transform import FFT

__all__ = [
    "FFT",
    "Convolution",
    "DeviceCallable",
    "ExecutionCPU",
    "ExecutionCUDA",
    "FFTDirection",
    "FFTKey",
    "FFTOptions",
    "FilterOptions",
    "InvalidFFTState",
    "SpectralFilter",
    "UnsupportedLayoutError",
    "compile_epilog",
    "compile_prolog",
    "convolve",
    "estimate_workspace_size",
    "fft",
    "ifft",
    "irfft",
    "next_fast_length",
    "rfft",
    "scipy_backend",
    "spectral_filter",
]
