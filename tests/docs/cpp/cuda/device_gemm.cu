#include <gnomon/device/gemm.cuh>
#include <gnomon/gemm_operands.hpp>

namespace gd = gnomon::device;

namespace block {
// block: gd::BlockGemm

GPU_EXAMPLE(in_a_block) {
  const gn::Array inputs = filled(context, {64, 32}, {0.125}, gn::Dtype::float16);
  const gn::Array weights = filled(context, {32, 64}, {0.25}, gn::Dtype::float16);
  const gn::Array biases = filled(context, {64}, {0, -1}), result = filled(context, {64, 64}, {9});
  const gd::Half *x = inputs.data<gd::Half>(), *w = weights.data<gd::Half>();
  float *bias = biases.data<float>(), *y = result.data<float>();
  // block: layer<<<
  EXPECT(holds(result, {std::tanh(1.0), 0}));
}
}  // namespace block

namespace pipeline {
// block: gd::PipelinedGemm

GPU_EXAMPLE(in_a_pipeline) {
  const gn::Array a = filled(context, {128, 512}, {1}, gn::Dtype::float16);
  const gn::Array b = filled(context, {512, 256}, {1, 2}, gn::Dtype::float16);
  const gn::Array c = filled(context, {128, 256}, {0});
  // block: gd::gemm_operands
  // Its stages need more shared memory than some GPUs have.
  if (cudaFuncSetAttribute(product, cudaFuncAttributeMaxDynamicSharedMemorySize, Gemm::shared_memory_size) != 0) return;
  product<<<1, Gemm::block_size, Gemm::shared_memory_size>>>(operands, gd::row_major(c.data<float>(), 128, 256));
  EXPECT(holds(c, {512, 1024}));
}
}  // namespace pipeline
