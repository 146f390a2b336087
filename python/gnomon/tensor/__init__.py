"""Operations on dense tensors."""

from .._execution import ExecutionCPU, ExecutionCUDA
from ._permute import permute

__all__ = ["ExecutionCPU", "ExecutionCUDA", "permute"]
