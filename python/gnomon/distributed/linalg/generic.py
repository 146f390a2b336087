"""nvmath-python's interface to LU, under the name that it also has there."""

from ._direct_solver import DirectSolver, DirectSolverOptions, direct_solver
from ._solve import InvalidDirectSolverState

__all__ = ["DirectSolver", "DirectSolverOptions", "InvalidDirectSolverState", "direct_solver"]
