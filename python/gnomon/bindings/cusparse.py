"""cuSPARSE: sparse linear algebra."""

import ctypes

from ._library import StatusError
from ._module import bind


class cuSPARSEError(StatusError):
    """A failed status of cuSPARSE."""


_raw = bind(globals(), cuSPARSEError)


def sp_gemm_estimate_memory_buffersize3(
    handle: int,
    op_a: int,
    op_b: int,
    alpha: int,
    mat_a: int,
    mat_b: int,
    beta: int,
    mat_c: int,
    compute_type: int,
    alg: int,
    spgemm_descr: int,
    chunk_fraction: float,
) -> int:
    """The first call of `cusparseSpGEMM_estimateMemory`. Returns the size of the buffer that the second takes."""
    product = (handle, op_a, op_b, alpha, mat_a, mat_b, beta, mat_c, compute_type, alg, spgemm_descr, chunk_fraction)
    return int(_raw.sp_gemm_estimate_memory(*product, 0, 0))


def sp_gemm_estimate_memory_buffersize2(
    handle: int,
    op_a: int,
    op_b: int,
    alpha: int,
    mat_a: int,
    mat_b: int,
    beta: int,
    mat_c: int,
    compute_type: int,
    alg: int,
    spgemm_descr: int,
    chunk_fraction: float,
    buffer_size3: int,
    external_buffer3: int,
) -> int:
    """The second call of `cusparseSpGEMM_estimateMemory`. Returns the size of the buffer of `sp_gemm_compute`."""
    product = (handle, op_a, op_b, alpha, mat_a, mat_b, beta, mat_c, compute_type, alg, spgemm_descr, chunk_fraction)
    size = ctypes.c_size_t()
    _raw.sp_gemm_estimate_memory(*product, external_buffer3, ctypes.addressof(size), buffer_size3)
    return size.value
