"""Products and solvers of distributed matrices."""

from ...linalg import ComputeType
from . import advanced

__all__ = ["ComputeType", "advanced"]
