"""Products of general and structured matrices, and the dense direct solver, alone or in lists."""

from ..._execution import ExecutionCPU, ExecutionCUDA
from .._dense.direct_solver import DirectSolver, DirectSolverOptions, InvalidDirectSolverState, direct_solver
from .._qualifiers import (
    DiagonalMatrixQualifier,
    DiagType,
    FillMode,
    GeneralMatrixQualifier,
    HermitianMatrixQualifier,
    MatrixQualifier,
    SideMode,
    SymmetricMatrixQualifier,
    TriangularMatrixQualifier,
    matrix_qualifiers_dtype,
)
from ..advanced._matmul import InvalidMatmulState
from ._matmul import Matmul, MatmulOptions, matmul

__all__ = [
    "DiagType",
    "DiagonalMatrixQualifier",
    "DirectSolver",
    "DirectSolverOptions",
    "ExecutionCPU",
    "ExecutionCUDA",
    "FillMode",
    "GeneralMatrixQualifier",
    "HermitianMatrixQualifier",
    "InvalidDirectSolverState",
    "InvalidMatmulState",
    "Matmul",
    "MatmulOptions",
    "MatrixQualifier",
    "SideMode",
    "SymmetricMatrixQualifier",
    "TriangularMatrixQualifier",
    "direct_solver",
    "matmul",
    "matrix_qualifiers_dtype",
]
