"""The universal sparse tensor, whose format is a value."""

from . import interfaces
from ._named_formats import NamedFormats
from .tensor import Tensor
from .tensor_format import Dimension, LevelExpr, LevelFormat, LevelProperty, TensorFormat, is_ordered, is_unique

__all__ = [
    "Dimension",
    "LevelExpr",
    "LevelFormat",
    "LevelProperty",
    "NamedFormats",
    "Tensor",
    "TensorFormat",
    "interfaces",
    "is_ordered",
    "is_unique",
]
