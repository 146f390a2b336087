"""cuSPARSELt: products with 2:4 sparsity. Each init returns a structure that its destroy frees."""

from ._library import StatusError
from ._module import bind


class cuSPARSELtError(StatusError):
    """A failed status of cuSPARSELt."""


_raw = bind(globals(), cuSPARSELtError)


def matmul_descriptor_destroy(matmul_descr_ptr: int) -> None:
    """Frees what `matmul_descriptor_init` returned. The library itself has nothing to destroy."""
    _raw.library.release(matmul_descr_ptr, "matmul_descriptor_destroy")
