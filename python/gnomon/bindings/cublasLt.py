"""cuBLASLt: matrix products with a choice of layouts, epilogs and algorithms."""

import numpy as np

from ._library import StatusError
from ._module import bind
from ._records import Struct


class cuBLASLtError(StatusError):
    """A failed status of cuBLASLt."""


_raw = bind(globals(), cuBLASLtError)


class MatmulAlgo(Struct):
    """`cublasLtMatmulAlgo_t`."""

    dtype = _raw.matmul_algo_dtype


class MatmulHeuristicResult(Struct):
    """`cublasLtMatmulHeuristicResult_t`."""

    dtype = _raw.matmul_heuristic_result_dtype


def matmul_algo_get_ids(
    light_handle: int,
    compute_type: int,
    scale_type: int,
    atype: int,
    btype: int,
    ctype: int,
    dtype: int,
    requested_algo_count: int,
) -> tuple[int, ...]:
    """Calls `cublasLtMatmulAlgoGetIds`. Returns the ids."""
    ids = np.empty(requested_algo_count, np.int32)
    count = _raw.matmul_algo_get_ids(light_handle, compute_type, scale_type, atype, btype, ctype, dtype, len(ids), ids)
    return tuple(ids[:count].tolist())
