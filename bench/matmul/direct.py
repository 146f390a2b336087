"""The vendors' libraries, called directly through ctypes into a result that is allocated once."""

from ctypes import byref, c_float, c_int, c_int64, c_size_t, c_uint64, c_void_p
from typing import Any

import torch
from harness import Work
from vendor import Library, address, scratch, sized

TYPES = {torch.bfloat16: 14, torch.float8_e4m3fn: 28}
ONE, ZERO = byref(c_float(1)), byref(c_float(0))


def cblas(a: Any, b: Any, out: Any) -> Work:
    """Of square float32 NumPy arrays in C order."""
    opened = Library("CBLAS", "").opened
    sgemm = getattr(opened, "scipy_cblas_sgemm", None) or opened.cblas_sgemm
    n = len(a)
    x, y, z = (c_void_p(array.ctypes.data) for array in (a, b, out))
    arguments = (101, 111, 111, n, n, n, c_float(1), x, n, y, n, c_float(0), z, n)
    return lambda: (sgemm(*arguments), out)[1]


def cublaslt(x: Any, weights: Any, bias: Any, scale: Any) -> Work:
    """gelu(x @ weights.T + bias) in bfloat16, by the heuristic's first algorithm. `scale` is that of FP8 operands."""
    lt = Library("cuBLASLt", "cublasLt")
    m, n = len(x), len(weights)
    out, workspace = torch.empty(m, n, dtype=torch.bfloat16, device="cuda"), scratch(32 << 20)
    handle, preference, product = (
        lt.made("Create"),
        lt.made("MatmulPreferenceCreate"),
        lt.made("MatmulDescCreate", 68, 0),
    )
    # The transposition of a, the epilog, the bias and the two scales.
    attributes = {3: c_int(1), 7: c_int(36), 8: address(bias)} | (
        {} if scale is None else dict.fromkeys((17, 18), address(scale))
    )
    for attribute, value in attributes.items():
        lt.MatmulDescSetAttribute(product, attribute, *sized(value))
    a, b, d = (
        lt.made("MatrixLayoutCreate", TYPES[of.dtype], c_uint64(of.shape[1]), c_uint64(len(of)), c_int64(of.shape[1]))
        for of in (weights, x, out)
    )
    lt.MatmulPreferenceSetAttribute(preference, 1, *sized(c_uint64(len(workspace))))
    algorithm, multiply = (c_uint64 * 12)(), lt.Matmul
    lt.MatmulAlgoGetHeuristic(handle, product, a, b, d, d, preference, 1, algorithm, byref(c_int()))
    operands = (ONE, address(weights), a, address(x), b, ZERO, address(out), d, address(out), d)
    arguments = (handle, product, *operands, algorithm, address(workspace), c_size_t(len(workspace)), None)
    return lambda _kept=workspace: (multiply(*arguments), out)[1]


def cusparselt(weights: Any, x: Any, bias: Any, search: bool) -> Work:
    """relu(x @ weights.T + bias) in bfloat16 for pruned weights, by the default algorithm or after a search."""
    lt = Library("cuSPARSELt", "cusparseLt")
    (m, k), n = weights.shape, len(x)
    out = torch.empty(n, m, dtype=torch.bfloat16, device="cuda")
    memory = torch.zeros(7, 1024, dtype=torch.uint8)
    handle, a, b, d, product, selection, plan = map(address, memory)
    lt.Init(handle)
    lt.StructuredDescriptorInit(handle, a, *map(c_int64, (m, k, k)), 16, TYPES[weights.dtype], 2, 0)
    lt.DenseDescriptorInit(handle, b, *map(c_int64, (k, n, k)), 16, TYPES[x.dtype], 1)
    lt.DenseDescriptorInit(handle, d, *map(c_int64, (m, n, m)), 16, TYPES[out.dtype], 1)
    lt.MatmulDescriptorInit(handle, product, 0, 0, a, b, d, d, 2)
    for attribute, value in {
        0: c_int(1),
        8: address(bias),
        9: address(weights),
    }.items():  # ReLU, bias, the pruned matrix
        lt.MatmulDescSetAttribute(handle, product, attribute, *sized(value))
    lt.MatmulAlgSelectionInit(handle, selection, product, 0)
    lt.MatmulPlanInit(handle, plan, product, selection)
    sizes = [c_size_t() for _ in range(3)]
    lt.SpMMACompressedSize(handle, plan, byref(sizes[0]), byref(sizes[1]))
    lt.MatmulGetWorkspace(handle, plan, byref(sizes[2]))
    compressed, buffer, workspace = buffers = [scratch(size.value) for size in sizes]
    lt.SpMMACompress(handle, plan, address(weights), address(compressed), address(buffer), None)
    arguments = (
        handle,
        plan,
        ONE,
        address(compressed),
        address(x),
        ZERO,
        address(out),
        address(out),
        address(workspace),
        None,
        0,
    )
    if search:
        lt.MatmulSearch(*arguments)
    multiply = lt.Matmul
    return lambda _kept=(memory, buffers): (multiply(*arguments), out)[1]
