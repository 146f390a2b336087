"""Power spectra from a CuPy RawKernel that includes Gnomon's headers. The bins never leave the registers."""

import cupy
import numpy as np

from gnomon.device import compile_options

SOURCE = r"""
#include <gnomon/device/fft.cuh>

using Fft = gnomon::device::RealBlockFft<float, 1000>;

extern "C" __global__ void describe(int* launch) {
  launch[0] = Fft::block_size;
  launch[1] = Fft::shared_memory_size;
}

extern "C" __global__ void __launch_bounds__(Fft::block_size) power(const float* signals, float* spectra) {
  extern __shared__ __align__(16) char shared[];
  const Fft fft(threadIdx.x, shared);
  Fft::Storage values;
  fft.for_each_sample(values, [&](int n, float& sample) { sample = signals[blockIdx.x * Fft::size + n]; });
  fft.forward(values);
  fft.for_each_bin(values, [&](int k, const auto& bin) { spectra[blockIdx.x * Fft::bins + k] = norm(bin); });
}
"""
describe, power = (cupy.RawKernel(SOURCE, name, options=compile_options()) for name in ("describe", "power"))

launch = cupy.empty(2, np.int32)
describe((1,), (1,), (launch,))
threads, shared_bytes = launch.tolist()

signals = np.random.default_rng(0).standard_normal((64, 1000), np.float32)
spectra = cupy.empty((len(signals), 501), np.float32)
power((len(signals),), (threads,), (cupy.asarray(signals), spectra), shared_mem=shared_bytes)

expected = np.abs(np.fft.rfft(signals.astype(float))) ** 2
error = np.linalg.norm(spectra.get() - expected) / np.linalg.norm(expected)
print(f"{len(signals)} power spectra by {threads} threads each: error {error:.1e}")
assert error < 1e-6
