"""What a product takes beside its operands."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, Literal

import numpy as np

from ... import _core
from ..._arguments import position_in
from ..._enums import CudaDataType
from ..._execution import check_blocking
from ..._memory_limit import bytes_and_share
from .._functions import Code, code_for

matrix_qualifiers_dtype = np.dtype([("is_transpose", "<i4"), ("is_conjugate", "<i4")])
Prologs = Mapping[str, Code | None] | None
Flags = tuple[bool, bool, bool, bool]


class ComputeType(IntEnum):
    """The type of the products and the sums."""

    CUDA_R_32F = CudaDataType.CUDA_R_32F
    CUDA_C_32F = CudaDataType.CUDA_C_32F
    CUDA_R_64F = CudaDataType.CUDA_R_64F
    CUDA_C_64F = CudaDataType.CUDA_C_64F


_DTYPES = dict(zip(ComputeType, ("float32", "complex64", "float64", "complex128"), strict=True))


@dataclass
class MatmulOptions:
    """Options of `matmul` and `Matmul`.

    Attributes:
        codegen: On a GPU, uses a generated kernel even where cuSPARSE could serve.
        compute_type: By default that of the operands, and at least float32.
        memory_limit: On the workspace: bytes, a size such as "2 GiB", or a share of the GPU's memory.
        provider: Forces "cusparse" or "generated" on a GPU. The CPU has "loops".
    """

    codegen: bool = False
    compute_type: int | None = None
    logger: logging.Logger | None = None
    memory_limit: int | str | None = "80%"
    blocking: Literal[True, "auto"] = "auto"
    allocator: Any = None
    provider: str | None = None

    def __post_init__(self) -> None:
        if self.compute_type is not None:
            self.compute_type = ComputeType(self.compute_type)
        bytes_and_share(self.memory_limit)
        check_blocking(self.blocking)


def flags_of(qualifiers: Any) -> Flags:
    """Whether `a` is transposed and whether it is conjugated, and then the same of `b`."""
    if qualifiers is None:
        return False, False, False, False
    if (
        not isinstance(qualifiers, np.ndarray)
        or qualifiers.dtype != matrix_qualifiers_dtype
        or qualifiers.shape != (3,)
    ):
        raise ValueError("qualifiers must be a NumPy array of three, with the dtype matmul_matrix_qualifiers_dtype")
    a, b, c = qualifiers.tolist()
    if any(c):
        raise NotImplementedError("c cannot be transposed or conjugated; pass a transposed view of it")
    return bool(a[0]), bool(a[1]), bool(b[0]), bool(b[1])


def request_for(
    options: MatmulOptions,
    flags: Flags,
    prologs: Prologs,
    dtypes: list[str],
    on_gpu: bool,
    architecture: str | None = None,
) -> _core.SparseRequest:
    """`dtypes` are those of the operands."""
    compute = None if options.compute_type is None else _DTYPES[ComputeType(options.compute_type)]
    if prologs is not None and not isinstance(prologs, Mapping):
        raise TypeError(f"prologs is a {type(prologs).__name__}; expected a dict with the keys 'a' and 'b'")
    codes: list[Code | None] = [None, None]
    for label, code in (prologs or {}).items():
        if code is not None:
            compute = compute or _core.sparse_compute_type(_core.sparse_compute_type(*dtypes[:2]), dtypes[-1])
            codes[position_in(("a", "b"), "a key of prologs", label)] = code_for(
                code, on_gpu, f"prolog_{label}", compute, architecture
            )
    provider = options.provider or ("generated" if options.codegen and on_gpu else "")
    return _core.SparseRequest(*flags, compute, codes[0], codes[1], str(provider))
