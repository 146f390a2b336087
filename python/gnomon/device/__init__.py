"""FFTs, products, solvers and random numbers to call inside your own kernels. See docs/device-python.md."""

from .. import _core
from ._code import compile_options, include_path
from .common_cuda import (
    MAX_SUPPORTED_CC,
    Code,
    CodeType,
    ComputeCapability,
    Dim3,
    ISAVersion,
    current_device_lto,
    current_device_sm,
)
from .types import (
    INT_NP_TYPES,
    REAL_NP_TYPES,
    Complex,
    Vector,
    complex32,
    complex64,
    complex128,
    half2,
    half4,
    np_float16x2,
    np_float16x4,
)

__all__ = [
    "INT_NP_TYPES",
    "MAX_SUPPORTED_CC",
    "REAL_NP_TYPES",
    "Code",
    "CodeType",
    "Complex",
    "ComputeCapability",
    "Dim3",
    "ISAVersion",
    "Vector",
    "compile_options",
    "complex32",
    "complex64",
    "complex128",
    "current_device_lto",
    "current_device_sm",
    "half2",
    "half4",
    "include_path",
    "np_float16x2",
    "np_float16x4",
]

_VECTORS = ("float16x2", "float16x4", "float32x2", "float32x4", "float64x2", "float64x4", "uint32x4")
_NUMBA_NAMES = [name + suffix for name in _VECTORS for suffix in ("", "_type")]

try:
    import numba.cuda.types  # noqa: F401
except Exception as error:  # A numba-cuda that does not suit this NumPy fails in ways of its own.
    _why_no_numba: Exception | None = error
else:
    _why_no_numba = None
    # Importing these teaches Numba the descriptors.
    from . import _vectors

    __all__ += _NUMBA_NAMES


def __getattr__(name: str) -> object:
    if name not in _NUMBA_NAMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if _why_no_numba is not None:
        raise _core.LibraryError(f"{name} needs numba-cuda: pip install 'numba-cuda[cu13]'") from _why_no_numba
    return getattr(_vectors, name)
