// A product and then FFTs, in one kernel: weights turn 16 antennas' samples into 16 beams, and each gets its spectrum.

#include <gnomon/device/fft.cuh>
#include <gnomon/device/gemm.cuh>

namespace gd = gnomon::device;

constexpr int beams = 16, antennas = 16, length = 256;
using Value = gd::Complex<float>;
using Fft = gd::BlockFft<float, length, beams>;
using Gemm = gd::BlockGemm<Value, beams, length, antennas, gd::Order::row_major, gd::Order::row_major, Fft::block_size>;
using Beams = gd::Tile<Value, beams, length>;

// The three take turns in it.
constexpr int shared_bytes = Gemm::shared_memory_size;
static_assert(shared_bytes >= Beams::bytes && shared_bytes >= Fft::shared_memory_size);

__global__ void __launch_bounds__(Fft::block_size)
    beam_spectra(const Value* weights, const Value* samples, Value* out) {
  __shared__ __align__(16) char shared[shared_bytes];
  const size_t channel = blockIdx.x;
  const Gemm gemm(threadIdx.x, shared);
  gemm.copy(gd::row_major(weights + channel * beams * antennas, beams, antennas), gemm.a());
  gemm.copy(gd::row_major(samples + channel * antennas * length, antennas, length), gemm.b());
  gemm.wait_for_copies();
  Gemm::Storage sums{};
  gemm.multiply(sums);

  const Beams formed(shared);
  __syncthreads();
  gemm.store(sums, formed);
  __syncthreads();

  const Fft fft(threadIdx.x, shared);
  const int beam = fft.index_in_block();
  Fft::Storage values;
  fft.for_each_sample(values, [&](int n, Value& value) { value = formed(beam, n); });
  __syncthreads();
  fft.forward(values);
  fft.for_each_bin(values, [&](int k, const Value& bin) { out[(channel * beams + beam) * length + k] = bin; });
}

#if !defined(__CUDACC_RTC__)
#include <gnomon/fft.hpp>
#include <gnomon/linalg.hpp>

#include "checks.hpp"

int main() {
  if (gn::gpu_count() == 0) return without_gpu();
  constexpr int channels = 500;
  const gn::Context gpu = gn::Context::cuda();
  const auto random_spectra = [&](const gn::Dims& shape) {
    const gn::Array noise = random_array(gpu, gn::Dtype::complex64, shape);
    return gn::fft::fft(noise, {.axes = {-1}});
  };
  const gn::Array weights = random_spectra({channels, beams, antennas});
  const gn::Array samples = random_spectra({channels, antennas, length});
  const gn::Array out =
      gn::empty(gpu, gn::Spec::contiguous(gn::Dtype::complex64, {channels, beams, length}, gpu.device()));

  beam_spectra<<<channels, Fft::block_size>>>(weights.data<Value>(), samples.data<Value>(), out.data<Value>());
  const gn::Array formed = gn::linalg::matmul(weights, samples);
  const gn::Array expected = gn::fft::fft(formed, {.axes = {-1}});
  return compare(gpu, out, expected, 1e-6);
}
#endif
