"""cuSPARSE's CSR called directly, with its preprocessing done and its result allocated."""

from ctypes import byref, c_int64, c_size_t, c_void_p
from typing import Any

import torch
from harness import Work
from vendor import Library, address, scratch

from gnomon.sparse.ust import Tensor

TYPES = {torch.float32: 0, torch.float64: 1, torch.float16: 2, torch.complex64: 4, torch.complex128: 5}
ALGORITHMS = {"SpMV": {"ALG1": 2, "ALG2": 3}, "SpMM": {"ALG1": 4, "ALG2": 6, "ALG3": 12}}
INT32, BY_COLUMNS, BY_ROWS = 2, 1, 2


def product(a: Tensor, b: Any, routine: str, algorithm: int) -> Work:
    library = Library("cuSPARSE", "cusparse")
    handle, kind = library.made("Create"), TYPES[b.dtype]
    c = b.new_empty(a.shape[0], *b.shape[1:]) if b.stride(-1) == 1 else b.new_empty(b.shape[1], a.shape[0]).T
    arrays = map(address, (a.pos(1), a.crd(1), a.val))
    matrix = library.made("CreateCsr", *map(c_int64, (*a.shape, a.nse)), *arrays, INT32, INT32, 0, kind)

    def dense(x: Any) -> c_void_p:
        if x.ndim == 1:
            return library.made("CreateDnVec", c_int64(len(x)), address(x), kind)
        sizes = map(c_int64, (*x.shape, max(x.stride())))
        return library.made("CreateDnMat", *sizes, address(x), kind, BY_ROWS if x.stride(1) == 1 else BY_COLUMNS)

    scales = torch.tensor([1, 0], dtype=torch.promote_types(b.dtype, torch.float32))
    given = (
        handle,
        *[0] * b.ndim,
        address(scales),
        matrix,
        dense(b),
        address(scales[1:]),
        dense(c),
        TYPES[scales.dtype],
        algorithm,
    )
    size = c_size_t()
    getattr(library, f"{routine}_bufferSize")(*given, byref(size))
    buffer = scratch(size.value + 1)
    getattr(library, f"{routine}_preprocess")(*given, address(buffer))
    multiply, last = getattr(library, routine), address(buffer)
    return lambda _kept=(buffer, scales, a): (multiply(*given, last), c)[1]


def products(a: Tensor, b: Any) -> dict[str, Work]:
    """By each of its algorithms."""
    routine = "SpMV" if b.ndim == 1 else "SpMM"
    return {f"cuSPARSE {name}": product(a, b, routine, number) for name, number in ALGORITHMS[routine].items()}
