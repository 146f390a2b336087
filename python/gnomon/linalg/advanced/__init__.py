"""Matrix products with epilogs, narrow types and scales."""

from ._epilog import MatmulEpilog
from ._function import matmul
from ._matmul import Matmul
from ._options import MatmulComputeType, MatmulOptions, MatmulQuantizationScales, matrix_qualifiers_dtype

__all__ = [
    "Matmul",
    "MatmulComputeType",
    "MatmulEpilog",
    "MatmulOptions",
    "MatmulQuantizationScales",
    "matmul",
    "matrix_qualifiers_dtype",
]
