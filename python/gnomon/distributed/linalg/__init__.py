"""Products and solvers of distributed matrices."""

from ...linalg import ComputeType, LinAlgError
from . import advanced, generic
from ._decompose import cholesky, eigh, eigvalsh, polar, qr
from ._direct_solver import DirectSolver, DirectSolverOptions, direct_solver
from ._solve import Factorization, InvalidDirectSolverState, solve, solve_triangular
from ._sums import add, transpose

__all__ = [
    "ComputeType",
    "DirectSolver",
    "DirectSolverOptions",
    "Factorization",
    "InvalidDirectSolverState",
    "LinAlgError",
    "add",
    "advanced",
    "cholesky",
    "direct_solver",
    "eigh",
    "eigvalsh",
    "generic",
    "polar",
    "qr",
    "solve",
    "solve_triangular",
    "transpose",
]
