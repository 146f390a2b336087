from typing import Any

from .. import _core
from .._arguments import Array, Integers, integers
from .._execution import Execution, placement


def permute(x: Array, axes: Integers, *, out: Array = None, execution: Execution = None, stream: Any = None) -> Array:
    """`numpy.transpose(x, axes)` as a new array in C order, or written to `out`, which may have any strides."""
    return _core.permute(x, integers("axes", axes), placement(execution), stream, out)
