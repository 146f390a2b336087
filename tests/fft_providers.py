"""The FFT providers, each with its device."""

import numpy as np
import pytest

import gnomon

PROVIDERS = ["builtin", "fftw", *(pytest.param(name, marks=pytest.mark.gpu) for name in ("cufft", "block"))]


def device_of(provider):
    """Skips the test if the provider's library is not installed."""
    if provider == "fftw":
        try:
            gnomon.fft.fft(np.ones(2), options={"provider": provider})
        except gnomon.LibraryError as error:
            pytest.skip(str(error))
    return "cpu" if provider in ("builtin", "fftw") else "cuda"
