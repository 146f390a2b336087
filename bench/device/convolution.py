"""The fused convolution as a Numba kernel, against the same kernel in C++."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from harness import Job, Table, Timing, Work, compare, optional, random_tensor

from gnomon.device import FFT, allow_shared_memory, compile_options

POINTS = 1 << 26
CASES = [(size, np.float32) for size in (128, 512, 1000, 1024, 4096, 8192)] + [(1024, np.float64)]

SOURCE = r"""
#include <gnomon/device/fft.cuh>

using Fft = gnomon::device::BlockFft<REAL, SIZE, FFTS>;
using Value = Fft::value_type;

extern "C" __global__ void describe(int* launch) {
  launch[0] = Fft::block_size;
  launch[1] = Fft::shared_memory_size;
}

extern "C" __global__ void __launch_bounds__(Fft::block_size) convolve(const Value* x, const Value* gains, Value* y) {
  extern __shared__ __align__(16) char shared[];
  const Fft fft(threadIdx.x, shared);
  const size_t first = size_t{blockIdx.x * FFTS + fft.index_in_block()} * SIZE;
  Fft::Storage data;
  fft.for_each_sample(data, [&](int n, Value& value) { value = x[first + n]; });
  fft.forward(data);
  fft.for_each_bin(data, [&](int k, Value& bin) { bin = bin * gains[k]; });
  fft.inverse(data);
  fft.for_each_sample(data, [&](int n, Value& value) { y[first + n] = value; });
}
"""


def in_cpp(cupy: Any, fft: FFT, x: Any, gains: Any, y: Any) -> Work:
    real = "float" if fft.precision is np.float32 else "double"
    options = (*compile_options(), f"-DREAL={real}", f"-DSIZE={fft.size}", f"-DFFTS={fft.ffts_per_block}")
    module, launch = cupy.RawModule(code=SOURCE, options=options), cupy.empty(2, np.int32)
    module.get_function("describe")((1,), (1,), (launch,))
    threads, shared_bytes = launch.tolist()
    kernel = module.get_function("convolve")
    kernel.max_dynamic_shared_size_bytes = shared_bytes
    arrays = tuple(map(cupy.asarray, (x, gains, y)))

    def work() -> Any:
        kernel((len(x) // fft.ffts_per_block,), (threads,), arrays, shared_mem=shared_bytes)
        return y

    return work


def numba_kernel(cuda: Any, forward: FFT, inverse: FFT) -> Any:
    @cuda.jit(launch_bounds=forward.block_dim.x * forward.block_dim.y)
    def convolve(x, gains, y):
        data = cuda.local.array(forward.storage_size, forward.value_type)
        shared = cuda.shared.array(0, forward.value_type)
        index = cuda.blockIdx.x * forward.ffts_per_block + cuda.threadIdx.y
        # As value_type, one access moves both parts of a number.
        signal, result = x[index].view(forward.value_type), y[index].view(forward.value_type)
        factors = gains.view(forward.value_type)
        for i in range(forward.elements_per_thread):
            data[i] = signal[cuda.threadIdx.x + i * forward.stride]
        forward.execute(data, shared)
        for i in range(forward.elements_per_thread):
            data[i] = data[i] * factors[cuda.threadIdx.x + i * forward.stride]
        inverse.execute(data, shared)
        for i in range(forward.elements_per_thread):
            result[cuda.threadIdx.x + i * forward.stride] = data[i]

    return convolve


def in_numba(cuda: Any, forward: FFT, inverse: FFT, x: Any, gains: Any, y: Any) -> Work:
    arrays = [cuda.as_cuda_array(array, sync=False) for array in (x, gains, y)]

    def work() -> Any:
        kernel = allow_shared_memory(convolve, forward.shared_memory_size, *arrays)
        kernel[len(x) // forward.ffts_per_block, forward.block_dim, 0, forward.shared_memory_size](*arrays)
        return y

    convolve = numba_kernel(cuda, forward, inverse)
    return work


def job(cuda: Any, cupy: Any, size: int, precision: type) -> Job:
    forward, inverse = (
        FFT(size, precision, "c2c", "Block", direction=direction, ffts_per_block="suggested")
        for direction in ("forward", "inverse")
    )
    dtype = forward.value_type.dtype.name
    x, gains = random_tensor((POINTS // size // 128 * 128, size), dtype, "cuda"), random_tensor(size, dtype, "cuda")
    return Job(
        f"{size} points, {dtype}",
        in_numba(cuda, forward, inverse, x, gains, torch.empty_like(x)),
        {"C++": in_cpp(cupy, forward, x, gains, torch.empty_like(x))},
        2 * x.nbytes,
        reference=(separate := lambda: torch.fft.ifft(torch.fft.fft(x).mul_(gains), norm="forward")),
        timing=Timing(busy=True),
        asides={"PyTorch": separate},
    )


def run() -> list[Table]:
    cuda, cupy = optional("numba.cuda"), optional("cupy")
    if cuda is None or cupy is None:
        return []
    jobs: Iterator[Job] = (job(cuda, cupy, *case) for case in CASES)
    return [compare("FFT, product and inverse FFT in one Numba kernel", "cuda", jobs)]
