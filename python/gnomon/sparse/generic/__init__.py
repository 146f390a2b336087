"""Products with a sparse matrix."""

from ..._execution import ExecutionCPU, ExecutionCUDA
from .._functions import compile_prolog
from ._functions import matmul, tune
from ._matmul import InvalidMatmulState, Matmul
from ._options import ComputeType, MatmulOptions, matrix_qualifiers_dtype

__all__ = [
    "ComputeType",
    "ExecutionCPU",
    "ExecutionCUDA",
    "InvalidMatmulState",
    "Matmul",
    "MatmulOptions",
    "compile_prolog",
    "matmul",
    "matrix_qualifiers_dtype",
    "tune",
]
