// A large product of halves, whose size may be given. Compiled for sm_90a, it uses wgmma and bulk tensor copies.

#include <gnomon/device/gemm.cuh>

namespace gd = gnomon::device;

using Gemm = gd::PipelinedGemm<gd::Half, 128, 256, 64, gd::Order::row_major, gd::Order::row_major, 4>;

__global__ void __launch_bounds__(Gemm::block_size)
    product(const __grid_constant__ Gemm::Operands operands, gd::MatrixView<gd::Half> c) {
  extern __shared__ __align__(16) char shared[];
  const Gemm gemm(threadIdx.x, shared);
  Gemm::Storage sums{};
  gemm.multiply(operands, {blockIdx.y, blockIdx.x}, sums);

  // By way of shared memory, so that the stores to global memory are whole lines.
  const gd::Tile<gd::Half, Gemm::m, Gemm::n> tile(shared);
  gemm.store(sums, tile);
  __syncthreads();
  gemm.copy(tile, c.from(blockIdx.y * Gemm::m, blockIdx.x * Gemm::n));
}

#if !defined(__CUDACC_RTC__)
#include <gnomon/gemm_operands.hpp>
#include <gnomon/linalg.hpp>

#include "checks.hpp"

int main(int count, char** arguments) {
  if (gn::gpu_count() == 0) return without_gpu();
  const int size = count > 1 ? std::stoi(arguments[1]) : 4096;
  const gn::Context gpu = gn::Context::cuda();
  const gn::Array a = random_array(gpu, gn::Dtype::float16, {size, size});
  const gn::Array b = random_array(gpu, gn::Dtype::float16, {size, size});
  const gn::Array c = gn::empty(gpu, a.spec());

  cudaFuncSetAttribute(product, cudaFuncAttributeMaxDynamicSharedMemorySize, Gemm::shared_memory_size);
  const dim3 tiles((size + Gemm::n - 1) / Gemm::n, (size + Gemm::m - 1) / Gemm::m);
  product<<<tiles, Gemm::block_size, Gemm::shared_memory_size>>>(gd::gemm_operands<Gemm>(a, b),
                                                                 {c.data<gd::Half>(), size, size});
  const gn::Array expected = gn::linalg::matmul(a, b);
  return compare(gpu, c, expected, 5e-4);
}
#endif
