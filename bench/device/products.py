"""The examples' kernels with products in them, in C++ and in Numba, against the vendor's separate calls."""

import runpy
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cupy
import numpy as np
import torch
from harness import Job, Table, Timing, Work, compare, random_tensor
from numba import cuda

from gnomon import _core, device
from gnomon.linalg import advanced

EXAMPLES = Path(__file__).parents[2] / "examples" / "device"
BUSY = Timing(busy=True)


def from_cpp(example: str, name: str, grid: tuple[int, ...], threads: int, shared: int, *arguments: Any) -> Work:
    """A tensor stands for its address."""
    cubin, symbol = _core.compile_kernel((EXAMPLES / f"{example}.cu").read_text(), name, _core.gpu_architecture(0))
    module, driver = cupy.cuda.Module(), cupy.cuda.driver
    module.load(cubin)
    kernel = module.get_function(symbol)
    driver.funcSetAttribute(kernel.ptr, driver.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, shared)
    values = tuple(np.uint64(value.data_ptr()) if torch.is_tensor(value) else value for value in arguments)
    return lambda: kernel(grid, (threads,), values, shared_mem=shared)


def from_python(example: str, *tensors: Any) -> tuple[dict[str, Any], list[Any]]:
    return runpy.run_path(str(EXAMPLES / f"{example}.py")), [cuda.as_cuda_array(each, sync=False) for each in tensors]


def giving(out: Any, work: Work) -> Work:
    """Since the contenders share `out`, the first call spoils it."""
    spoiled = []

    def run() -> Any:
        if not spoiled:
            spoiled.append(out.fill_(torch.nan))
        work()
        return out

    return run


def in_both(name: str, out: Any, cpp: Work, numba: Work, peers: dict[str, Work], **more: Any) -> Iterator[Job]:
    for language, work in (("C++", cpp), ("Numba", numba)):
        yield Job(f"{name}, {language}", giving(out, work), peers, timing=BUSY, **more)


def chain(batch: int = 1 << 15) -> Iterator[Job]:
    a, b, c, hidden, out = (random_tensor((batch, 64, 64), "float16", "cuda") for _ in range(5))
    fused = advanced.Matmul(a, b)
    fused.plan(epilog=advanced.MatmulEpilog.RELU)
    fused.autotune()
    peers = {
        "cuBLAS and a ReLU": lambda: torch.bmm(torch.bmm(a, b, out=hidden).relu_(), c, out=out),
        "cuBLASLt's epilog": lambda: torch.bmm(fused.execute(), c, out=out),
    }
    example, arrays = from_python("gemm_chain", a, b, c, out)
    launch = example["chain"][batch, 128]
    cpp = from_cpp("gemm_chain", "chain", (batch,), 128, 0, a, b, c, out)
    yield from in_both(
        "relu(a b) c", out, cpp, lambda: launch(*arrays), peers, bytes_moved=4 * a.nbytes, tolerance=1e-3
    )


def beams(channels: int = 1 << 14) -> Iterator[Job]:
    weights = random_tensor((channels, 16, 16), "complex64", "cuda")
    samples, out = (random_tensor((channels, 16, 256), "complex64", "cuda") for _ in range(2))
    formed, plan = cupy.from_dlpack(out), cupy.cuda.cufft.Plan1d(256, cupy.cuda.cufft.CUFFT_C2C, 16 * channels)

    def separately() -> Any:
        torch.bmm(weights, samples, out=out)
        plan.fft(formed, formed, cupy.cuda.cufft.CUFFT_FORWARD)
        return out

    example, arrays = from_python("beam_spectra", weights, samples, out)
    launch = example["beam_spectra"][channels, example["FFT"].block_dim, 0, example["SHARED_BYTES"]]
    cpp = from_cpp("beam_spectra", "beam_spectra", (channels,), 256, 0, weights, samples, out)
    peers = {"cuBLAS and cuFFT": separately}
    moved = weights.nbytes + 2 * out.nbytes
    yield from in_both("product and FFT", out, cpp, lambda: launch(*arrays), peers, bytes_moved=moved)


def large(size: int = 4096) -> Iterator[Job]:
    a, b, out = (random_tensor((size, size), "float16", "cuda") for _ in range(3))
    example, arrays = from_python("pipelined_gemm", a, b, out)
    pipeline = device.DevicePipeline(example["MM"], example["STAGES"], *arrays[:2])
    raw = _core.gemm_operands(*((x.data_ptr(), "float16", x.shape, x.stride(), True) for x in (a, b)), 0, True)
    operands = np.frombuffer(raw, [("bytes", np.uint8, len(raw))])
    view = np.array([(out.data_ptr(), size, size, size)], "u8, i4, i4, i8")
    cpp = from_cpp("pipelined_gemm", "product", (size // 256, size // 128), 256, pipeline.buffer_size, operands, view)
    peers = {"cuBLAS": lambda: torch.mm(a, b, out=out)}
    yield from in_both(f"{size}^3 in half", out, cpp, example["prepare"](*arrays), peers, tolerance=1e-3)


def run() -> list[Table]:
    return [compare("Products in a kernel", "cuda", (job for jobs in (chain, beams, large) for job in jobs()))]
