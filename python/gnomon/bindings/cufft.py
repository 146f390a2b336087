"""cuFFT: Fourier transforms."""

from ._library import StatusError
from ._module import bind


class cuFFTError(StatusError):
    """A failed status of cuFFT."""


bind(globals(), cuFFTError)
