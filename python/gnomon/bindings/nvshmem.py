"""NVSHMEM's host API: memory that processes share."""

from ._library import StatusError
from ._module import bind
from ._records import Struct


class NvshmemError(StatusError):
    """A failed status of NVSHMEM."""


_raw = bind(globals(), NvshmemError)


class _Versioned(Struct):
    """NVSHMEM tells a structure's layout by its first field, which its initialiser macros make from its size."""

    def __init__(self, size: int = 1) -> None:
        super().__init__(size)
        self.version = (1 << 16) + self.dtype.itemsize


class uniqueid(_Versioned):
    """`nvshmemx_uniqueid_t`."""

    dtype = _raw.uniqueid_dtype


class UniqueId(uniqueid):
    """`nvshmemx_uniqueid_t`."""


class InitAttr(_Versioned):
    """`nvshmemx_init_attr_t`."""

    dtype = _raw.init_attr_dtype
