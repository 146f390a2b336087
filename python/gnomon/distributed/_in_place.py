"""Memory that holds a transform's operand, and then its result, which may be larger."""

import math
import sys
import weakref
from types import ModuleType
from typing import Any

from .. import _core
from .._arguments import Array
from ._distributions import Shape
from ._memory import empty

# By address and a share's bytes, so that a part of the operand is not taken for it. An operand keeps its room alive, as
# the base of a view or as its storage.
_rooms: weakref.WeakValueDictionary[tuple[int, int], Any] = weakref.WeakValueDictionary()


def _within(room: Array, shape: Shape, dtype: Any, itemsize: int, *, is_own: bool = True) -> Array:
    size = math.prod(shape) * itemsize
    if is_own:
        _rooms[_core.locate(room)[0], size] = room.untyped_storage() if hasattr(room, "untyped_storage") else room
    return room[:size].view(dtype).reshape(shape)


def operand_with_room(package: ModuleType, shape: Shape, dtype: Any, on_gpu: bool, least_bytes: int) -> Array:
    model = empty(package, (0,), dtype, on_gpu)
    size = max(least_bytes, math.prod(shape) * model.itemsize)
    return _within(empty(package, (size + -size % 16,), package.uint8, on_gpu), shape, model.dtype, model.itemsize)


def result_over(operand: Array, given: _core.Spec, result: _core.Spec, package_name: str) -> Array | None:
    """An array for the result in the operand's memory, or None if it does not fit there."""
    if given.conjugate:
        return None
    if (given.shape, given.dtype) == (result.shape, result.dtype):
        return operand
    package = sys.modules.get(package_name.lower().removeprefix("py"))
    dtype = getattr(package, result.dtype, None)
    if package is None or dtype is None or not given.is_contiguous or 0 in result.shape + given.shape:
        return None
    address = _core.locate(operand)[0]
    room: Any = _rooms.get((address, math.prod(given.shape) * given.itemsize))
    if package.__name__ == "torch" and room is operand.untyped_storage():
        room = operand.new_empty(0, dtype=package.uint8).set_(room)
    if not (is_own := type(room) is type(operand)):
        room = operand.reshape(-1).view(package.uint8)
    fits = len(room) >= math.prod(result.shape) * result.itemsize and address % result.itemsize == 0
    return _within(room, result.shape, dtype, result.itemsize, is_own=is_own) if fits else None
