"""Dense linear algebra."""

from . import advanced
from .advanced._matmul import InvalidMatmulState

__all__ = ["InvalidMatmulState", "advanced"]
