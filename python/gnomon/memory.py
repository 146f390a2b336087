"""How to give Gnomon GPU workspace from an allocator of your own."""

import logging
import weakref
from collections.abc import Callable
from typing import Any, Protocol, runtime_checkable

__all__ = ["BaseCUDAMemoryManager", "BaseCUDAMemoryManagerAsync", "MemoryPointer"]


class MemoryPointer:
    """GPU memory that `finalizer` releases: when `free` is called, or else when the object is dropped."""

    def __init__(self, device_ptr: int, size: int, finalizer: Callable[[], None] | None) -> None:
        self.device_ptr = device_ptr
        self.size = size
        self._release = None if finalizer is None else weakref.finalize(self, finalizer)

    def free(self) -> None:
        """Releases the memory now. A second call raises RuntimeError."""
        if self._release is not None and not self._release.alive:
            raise RuntimeError("MemoryPointer: the memory was freed already")
        if self._release is not None:
            self._release()


@runtime_checkable
class BaseCUDAMemoryManager(Protocol):
    """An allocator that knows nothing of streams. Gnomon waits for its work before it drops the memory."""

    def __init__(self, device_id: int, logger: logging.Logger) -> None: ...

    def memalloc(self, size: int) -> MemoryPointer:
        """At least `size` bytes, aligned to 256."""
        ...


@runtime_checkable
class BaseCUDAMemoryManagerAsync(Protocol):
    """An allocator whose memory is ordered on a stream. Gnomon drops the memory as soon as its work is queued."""

    def __init__(self, device_id: int, logger: logging.Logger) -> None: ...

    def memalloc_async(self, size: int, stream: Any) -> MemoryPointer:
        """At least `size` bytes, aligned to 256, for work on the stream whose address is `int(stream.handle)`."""
        ...
