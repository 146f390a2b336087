"""Matrix products with epilogs, narrow types, scales, 2:4 sparsity and a choice of algorithms."""

from ..._execution import ExecutionCPU, ExecutionCUDA
from .._qualifiers import conjugation_dtype as matrix_qualifiers_dtype
from . import helpers
from ._algorithm import Algorithm, AlgorithmCapabilities
from ._epilog import MatmulEpilog
from ._function import matmul
from ._matmul import InvalidMatmulState, Matmul
from ._options import MatmulComputeType, MatmulOptions, MatmulQuantizationScales
from ._preferences import (
    MatmulEpilogPreferences,
    MatmulInnerShape,
    MatmulNumericalImplFlags,
    MatmulPlanPreferences,
    MatmulReductionScheme,
)
from ._two_four import TwoFourMatrix, is_two_four, prune_two_four

__all__ = [
    "Algorithm",
    "AlgorithmCapabilities",
    "ExecutionCPU",
    "ExecutionCUDA",
    "InvalidMatmulState",
    "Matmul",
    "MatmulComputeType",
    "MatmulEpilog",
    "MatmulEpilogPreferences",
    "MatmulInnerShape",
    "MatmulNumericalImplFlags",
    "MatmulOptions",
    "MatmulPlanPreferences",
    "MatmulQuantizationScales",
    "MatmulReductionScheme",
    "TwoFourMatrix",
    "helpers",
    "is_two_four",
    "matmul",
    "matrix_qualifiers_dtype",
    "prune_two_four",
]
