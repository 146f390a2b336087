"""Matrix products on a GPU."""

from collections.abc import Iterator
from typing import Any

import torch
from harness import Job, Table, Work, compare, optional, random_tensor

from gnomon import CudaDataType
from gnomon.linalg.advanced import MatmulEpilog, matmul

SHAPES = ((8192, 8192, 8192), (4096, 14336, 4096), (16384, 3072, 768))


def planned_in_nvmath(a: Any, b: Any, bias: Any, arguments: dict[str, Any]) -> dict[str, Work]:
    if (nvmath := optional("nvmath")) is None:
        return {}
    advanced = nvmath.linalg.advanced
    planned = advanced.Matmul(a, b, **arguments)
    planned.plan(epilog=advanced.MatmulEpilog.GELU_BIAS, epilog_inputs={"bias": bias})
    return {"nvmath": lambda: planned.execute().T}


def layer_job(shape: tuple[int, int, int], fp8: bool) -> Job:
    """A linear layer with a bias and GELU: tokens x features, from weights that are stored by rows."""
    m, n, k = shape
    x, weights = (random_tensor((rows, k), "bfloat16", "cuda") for rows in (m, n))
    bias = random_tensor(n, "bfloat16", "cuda")
    arguments: dict[str, Any] = {}
    peers: dict[str, Work] = {"PyTorch": lambda: torch._addmm_activation(bias, x, weights.T, use_gelu=True)}
    if fp8:
        x, weights = x.to(torch.float8_e4m3fn), weights.to(torch.float8_e4m3fn)
        one = torch.ones((), device="cuda")
        arguments = {"quantization_scales": {"a": one, "b": one}, "options": {"result_type": CudaDataType.CUDA_R_16BF}}
        peers["PyTorch"] = lambda: torch.nn.functional.gelu(
            torch._scaled_mm(x, weights.T, one, one, bias, out_dtype=torch.bfloat16), approximate="tanh"
        )
    peers |= planned_in_nvmath(weights, x.T, bias, arguments)
    return Job(
        f"{'FP8' if fp8 else 'bfloat16'} {m}x{n}x{k}",
        lambda: matmul(weights, x.T, epilog=MatmulEpilog.GELU_BIAS, epilog_inputs={"bias": bias}, **arguments).T,
        peers,
        tolerance=1e-2,
    )


def tiny_jobs() -> Iterator[Job]:
    a = random_tensor((16, 16), "float32", "cuda")
    peers: dict[str, Work] = {"PyTorch": lambda: torch.matmul(a, a)}
    if nvmath := optional("nvmath"):
        peers["nvmath"] = lambda: nvmath.linalg.advanced.matmul(a, a)
    yield Job("matmul(a, a), a PyTorch tensor", lambda: matmul(a, a), peers)


def run() -> list[Table]:
    return [
        compare(
            "matmul with a bias and GELU", "cuda", (layer_job(shape, fp8) for fp8 in (False, True) for shape in SHAPES)
        ),
        compare("One call on 16 x 16", "cuda", tiny_jobs()),
    ]
