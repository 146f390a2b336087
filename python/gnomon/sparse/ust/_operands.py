"""The sparse and the dense operands of an operation, in the forms that callers may give."""

from typing import Any

from ..._arguments import Array
from ._packages import is_sparse
from .tensor import Tensor


def as_tensor(operation: str, name: str, given: Array, stream: Any) -> Tensor:
    if isinstance(given, Tensor):
        return given
    if not is_sparse(given):
        expected = "a Tensor, or a sparse type of SciPy, CuPy or PyTorch"
        raise TypeError(f"{operation}: {name} is a {type(given).__name__}; expected {expected}")
    return Tensor.from_package(given, stream)


def is_copy_of(tensor: Tensor, given: Array) -> bool:
    """Whether `as_tensor` could not share the storage, so that it misses later edits."""
    return tensor is not given and not tensor._shares_base


def as_dense(operation: str, name: str, given: Array, error: type[Exception] = ValueError) -> Array:
    array = given.to_package() if isinstance(given, Tensor) and given._is_dense else given
    if isinstance(array, Tensor) or is_sparse(array):
        raise error(f"{operation}: {name} is sparse; expected a dense array")
    return array
