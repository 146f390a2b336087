"""A user's allocator as a source of workspace for the extension."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

Lease = tuple[int, Callable[[], object]]


@dataclass(frozen=True)
class BorrowedStream:
    """A stream that someone else owns."""

    handle: int

    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, self.handle


def _stream_object(handle: int) -> Any:
    # Allocators written for nvmath-python may count on cuda.core's type.
    try:
        from cuda.core import Stream
    except ImportError:
        return BorrowedStream(handle)
    return Stream.from_handle(handle)


def _address_of(memory: Any) -> int:
    for name in ("device_ptr", "device_pointer", "ptr", "handle"):
        if hasattr(memory, name):
            address = getattr(memory, name)
            return int(getattr(address, "value", address) or 0)
    raise TypeError(f"the allocator returned a {type(memory).__name__}, which has no device_ptr, device_pointer or ptr")


class UserAllocator:
    def __init__(self, allocator: Any) -> None:
        if isinstance(allocator, type) or not any(
            hasattr(allocator, name) for name in ("memalloc_async", "memalloc", "allocate")
        ):
            raise TypeError(f"allocator is {allocator!r}; expected an object with memalloc, memalloc_async or allocate")
        self._allocator = allocator
        self.stream_ordered = hasattr(allocator, "memalloc_async")

    def lease(self, size: int, device: int, stream: int) -> Lease:
        if self.stream_ordered:
            memory = self._allocator.memalloc_async(size, _stream_object(stream))
        elif hasattr(self._allocator, "memalloc"):
            memory = self._allocator.memalloc(size)
        else:
            memory = self._allocator.allocate(size, stream=_stream_object(stream))
        return _address_of(memory), [memory].clear
