"""FFTs, products, solvers and random numbers to call inside your own kernels. See docs/device-python.md."""

from typing import Any

from .. import _core
from ._code import compile_options, include_path
from ._fft import FFT, compile_fft_execute
from ._launch import allow_shared_memory
from ._matmul import Matmul
from ._matmul_code import compile_blas_execute
from ._matmul_options import MAX_ALIGNMENT, Alignment, Arrangement, LeadingDimension, Precision, TransposeMode
from ._pipeline import DevicePipeline, TilePipeline, pipeline_extensions
from ._solver import Solver
from ._solver_adapters import (
    CholeskySolver,
    LeastSquaresSolver,
    LQFactorize,
    LQMultiply,
    LUPivotSolver,
    LUSolver,
    QRFactorize,
    QRMultiply,
    TriangularSolver,
)
from ._solver_code import compile_solver_execute
from .common import (
    Accumulator,
    Layout,
    OpaqueTensor,
    SharedStorageCalc,
    axpby,
    clear,
    copy,
    copy_fragment,
    copy_wait,
    make_fragment_like,
    make_tensor,
)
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
    "FFT",
    "INT_NP_TYPES",
    "MAX_ALIGNMENT",
    "MAX_SUPPORTED_CC",
    "REAL_NP_TYPES",
    "Accumulator",
    "Alignment",
    "Arrangement",
    "CholeskySolver",
    "Code",
    "CodeType",
    "Complex",
    "ComputeCapability",
    "DevicePipeline",
    "Dim3",
    "ISAVersion",
    "LQFactorize",
    "LQMultiply",
    "LUPivotSolver",
    "LUSolver",
    "Layout",
    "LeadingDimension",
    "LeastSquaresSolver",
    "Matmul",
    "OpaqueTensor",
    "Precision",
    "QRFactorize",
    "QRMultiply",
    "SharedStorageCalc",
    "Solver",
    "TilePipeline",
    "TransposeMode",
    "TriangularSolver",
    "Vector",
    "allow_shared_memory",
    "axpby",
    "clear",
    "compile_blas_execute",
    "compile_fft_execute",
    "compile_options",
    "compile_solver_execute",
    "complex32",
    "complex64",
    "complex128",
    "copy",
    "copy_fragment",
    "copy_wait",
    "current_device_lto",
    "current_device_sm",
    "half2",
    "half4",
    "include_path",
    "make_fragment_like",
    "make_tensor",
    "np_float16x2",
    "np_float16x4",
    "pipeline_extensions",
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
    from . import _fft_kernel, _pipeline_kernel, _solver_kernel, _vectors  # noqa: F401

    __all__ += _NUMBA_NAMES


def __getattr__(name: str) -> Any:
    if name not in _NUMBA_NAMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if _why_no_numba is not None:
        raise _core.LibraryError(f"{name} needs numba-cuda: pip install 'gnomon[device]'") from _why_no_numba
    return getattr(_vectors, name)
