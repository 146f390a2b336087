// relu(a b) c for a batch of 64 x 64 matrices, in one kernel. The first product never leaves the chip.

#include <gnomon/device/gemm.cuh>

namespace gd = gnomon::device;

constexpr int size = 64;
using Gemm = gd::BlockGemm<gd::Half, size, size, size>;
using Tile = Gemm::TileA;

__global__ void __launch_bounds__(Gemm::block_size)
    chain(const gd::Half* a, const gd::Half* b, const gd::Half* c, gd::Half* result) {
  __shared__ __align__(16) char shared[3][Tile::bytes];
  const Tile left(shared[0]), middle(shared[1]), right(shared[2]);
  const auto member = [](auto* batch) { return gd::row_major(batch + size_t{blockIdx.x} * size * size, size, size); };
  const Gemm gemm(threadIdx.x);
  gemm.copy(member(a), left);
  gemm.copy(member(b), middle);
  gemm.copy(member(c), right);
  gemm.wait_for_copies();

  Gemm::Storage hidden{};
  gemm.multiply(left, middle, hidden);
  gemm.for_each(hidden, [](int /*row*/, int /*column*/, float& value) { value = fmaxf(value, 0); });
  __syncthreads();
  gemm.store(hidden, left);
  __syncthreads();

  Gemm::Storage sums{};
  gemm.multiply(left, right, sums);
  gemm.store(sums, middle);
  __syncthreads();
  gemm.copy(middle, member(result));
}

#if !defined(__CUDACC_RTC__)
#include <gnomon/linalg.hpp>

#include "checks.hpp"

int main() {
  if (gn::gpu_count() == 0) return without_gpu();
  constexpr int batch = 1000;
  const gn::Context gpu = gn::Context::cuda();
  const auto operand = [&] { return random_array(gpu, gn::Dtype::float16, {batch, size, size}); };
  const gn::Array a = operand(), b = operand(), c = operand(), result = operand();

  chain<<<batch, Gemm::block_size>>>(a.data<gd::Half>(), b.data<gd::Half>(), c.data<gd::Half>(),
                                     result.data<gd::Half>());
  const gn::Array hidden = gn::linalg::matmul(gpu, {.a = a, .b = b}, {.activation = gn::linalg::Activation::relu}).d;
  const gn::Array expected = gn::linalg::matmul(hidden, c);
  return compare(gpu, result, expected, 5e-4);
}
#endif
