"""cuDSS: a direct solver for sparse systems."""

import ctypes
import functools

import numpy as np

from ._library import StatusError
from ._module import bind


class cuDSSError(StatusError):
    """A failed status of cuDSS."""


_raw = bind(globals(), cuDSSError)


@functools.cache
def _pool_callbacks() -> tuple[object, ...]:
    """cuDSS's allocator and deallocator, whose context is a memory pool. They live as long as the process."""
    pointer, size, status = ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int
    driver = ctypes.CDLL("libcuda.so.1")
    take = ctypes.CFUNCTYPE(status, pointer, size, pointer, pointer)(("cuMemAllocFromPoolAsync", driver))
    give = ctypes.CFUNCTYPE(status, pointer, pointer)(("cuMemFreeAsync", driver))
    callback = ctypes.CFUNCTYPE(status, pointer, pointer, size, pointer)
    return (
        callback(lambda pool, into, count, stream: take(into, count, pool, stream)),
        callback(lambda _pool, memory, _count, stream: give(memory, stream)),
    )


def set_async_workspace_allocator(cudss_handle: int, pool_handle: int) -> bool:
    """Has cuDSS allocate from a CUDA memory pool, in stream order. False, with no change, if it has an allocator."""
    handler = np.zeros(1, _raw.device_mem_handler_dtype)
    try:
        _raw.get_device_mem_handler(cudss_handle, handler.ctypes.data)
    except cuDSSError as error:
        # This is how it says that there is none. A bad handle fails again below.
        if error.status not in (_raw.Status.INVALID_VALUE, _raw.Status.NOT_INITIALIZED):
            raise
    if handler["device_alloc"].any():
        return False
    take, give = (ctypes.cast(callback, ctypes.c_void_p).value for callback in _pool_callbacks())  # type: ignore[arg-type]
    handler["ctx"], handler["device_alloc"], handler["device_free"] = pool_handle, take, give
    _raw.set_device_mem_handler(cudss_handle, handler.ctypes.data)
    return True
