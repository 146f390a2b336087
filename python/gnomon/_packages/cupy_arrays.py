import contextlib
import math
import queue
import threading
from collections.abc import Sequence
from typing import Any

import cupy

from .. import _core
from .._allocators import BorrowedStream, Lease
from .._arguments import Array
from .base import Package, Prepared

_NO_SYNCHRONISATION = -1


def _stream(handle: int) -> Any:
    """A stream of the current device."""
    if hasattr(cupy.cuda.Stream, "from_external"):
        return cupy.cuda.Stream.from_external(BorrowedStream(handle))
    return cupy.cuda.ExternalStream(handle)


def _allocate(size: int, stream: int) -> Any:
    current = cupy.cuda.get_current_stream()
    if current.ptr == stream:
        return cupy.cuda.alloc(size)
    # Leaving a `with` block would undo the caller's own `use()`, and their next read would not wait for our work.
    _stream(stream).use()
    try:
        return cupy.cuda.alloc(size)
    finally:
        current.use()


class _Keeper:
    """Holds arrays until an event has passed: CuPy's pool knows only of the stream that allocated a block."""

    def __init__(self) -> None:
        # A caller who gets further ahead of the GPU waits, rather than fill its memory.
        self._pending: queue.Queue[tuple[Any, Sequence[Array]]] = queue.Queue(maxsize=16)
        self._first_use = threading.Lock()

    def hold(self, event: Any, arrays: Sequence[Array]) -> None:
        self._pending.put((event, arrays))
        if self._first_use.acquire(blocking=False):
            threading.Thread(target=self._release_forever, name="gnomon-keeper", daemon=True).start()

    def _release_next(self) -> None:
        event, arrays = self._pending.get()
        # If the GPU has failed, the caller's next use of it says so.
        with contextlib.suppress(RuntimeError):
            _core.beside_captures(arrays[0].device.id, event.synchronize)

    def _release_forever(self) -> None:
        while True:
            self._release_next()


class CuPy(Package):
    allocates = True
    _keeper = _Keeper()

    def prepare(self, array: Array) -> Prepared:
        # Its DLPack would round such strides down in silence.
        if not array.flags.c_contiguous and any(stride % array.itemsize for stride in array.strides):
            raise ValueError(f"an operand's strides, {array.strides} bytes, are not whole elements of {array.dtype}")
        return array, None, False

    def export(self, array: Array, stream: int) -> object:
        return array.__dlpack__(stream=_NO_SYNCHRONISATION)

    def empty(self, like: Array, shape: Sequence[int], strides: Sequence[int], dtype: str, stream: int | None) -> Array:
        element = cupy.dtype(dtype)
        size = math.prod(shape) * element.itemsize
        steps = [stride * element.itemsize for stride in strides] if size else None
        if stream is None and like.data.device_id == cupy.cuda.runtime.getDevice():
            return cupy.ndarray(shape, element, cupy.cuda.alloc(size), steps)
        with like.device:
            memory = cupy.cuda.alloc(size) if stream is None else _allocate(size, stream)
            return cupy.ndarray(shape, element, memory, steps)

    def current_stream(self, device: int) -> int:
        return int(cupy.cuda.get_current_stream(device).ptr)

    def stream_handle(self, stream: Any) -> int:
        is_cupys = isinstance(stream, cupy.cuda.Stream | cupy.cuda.ExternalStream)
        return int(stream.ptr) if is_cupys else super().stream_handle(stream)

    def keep_alive(self, arrays: Sequence[Array], stream: int) -> None:
        with arrays[0].device:
            if not cupy.cuda.runtime.streamIsCapturing(stream):
                event = cupy.cuda.Event(block=True, disable_timing=True)
                cupy.cuda.runtime.eventRecord(event.ptr, stream)
                self._keeper.hold(event, arrays)

    def lease(self, size: int, device: int, stream: int) -> Lease:
        with cupy.cuda.Device(device):
            memory = _allocate(size, stream)
        return memory.ptr, [memory].clear


PACKAGE = CuPy("cupy")
