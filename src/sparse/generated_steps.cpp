// The steps around a generated kernel.

#include "core/format.hpp"
#include "sparse/providers.hpp"

namespace gnomon::sparse {
namespace {

void add_kernel(ScheduleBuilder& builder, const Problem& problem, const Operands& operands,
                const Generated& generated) {
  const Place room = builder.workspace().reserve(generated.gathers ? 0 : Decoded::bytes_for(*problem.outline));
  builder.add(
      {.description = text("a kernel for {}: {}", problem.outline->format.text(), generated.words),
       .run = [kernel = cuda::ParallelLoads::load(builder.device(), generated.source), operands, room,
               gathers = generated.gathers, adds = generated.adds, blocks = generated.blocks](const Frame& frame) {
         ops::Product product = product_at(frame, operands);
         if (adds) product.beta = {1, 0};
         if (!gathers) product.arrays = Decoded(*frame.context, Execution::of(frame).structure, frame[room]).arrays;
         kernel.get()->launch(*frame.context, blocks, ops::block_threads, {&product});
       }});
}

}  // namespace

cuda::KernelSource combining_kernel(Dtype compute, Dtype c) {
  return {.name = "gnomon_combine",
          .code = text(R"(#include <sparse/kernels/product.cuh>
using namespace gnomon::kernels::sparse;
extern "C" __global__ void gnomon_combine(const __grid_constant__ Product product) {{ combine<{}, {}>(product); }}
)",
                       cuda::device_type(compute), cuda::device_type(c))};
}

void add_combination(ScheduleBuilder& builder, Dtype compute, const Operands& operands,
                     const std::optional<Region>& sums) {
  const Spec& c = operands.c.spec;
  const auto kernel = cuda::ParallelLoads::load(builder.device(), combining_kernel(compute, c.dtype));
  builder.add({.description = text("{} {}", sums ? "add the sums to beta times" : "scale by beta", c),
               .run = [kernel, given = Operands{operands.values, sums.value_or(operands.c), operands.c},
                       has_sums = sums.has_value(), is_dense = c.is_dense()](const Frame& frame) {
                 ops::Product product = product_at(frame, given);
                 const Spec& spec = given.c.spec;
                 if (!has_sums && product.beta.re == 1 && product.beta.im == 0) return;
                 if (!has_sums && ops::is_zero(product.beta) && is_dense) {
                   cuda::zero_bytes(*frame.context, product.c.data, spec.bytes());
                   return;
                 }
                 product.alpha = {1, 0};
                 if (!has_sums) product.b.data = nullptr;
                 kernel.get()->launch(*frame.context, divide_up(spec.size(), ops::block_threads), ops::block_threads,
                                      {&product});
               }});
}

void add_generated_product(ScheduleBuilder& builder, const Problem& problem, const Operands& operands,
                           const Generated& generated) {
  if (generated.blocks > 0 && generated.adds && operands.c.spec.dtype != problem.compute) {
    const Region sums = builder.temporary(problem.compute, operands.c.spec.shape, operands.c.spec.axis_order());
    builder.zero(sums);
    add_kernel(builder, problem, {operands.values, operands.b, sums}, generated);
    add_combination(builder, problem.compute, operands, sums);
    return;
  }
  if (generated.adds) add_combination(builder, problem.compute, operands, std::nullopt);
  if (generated.blocks > 0) add_kernel(builder, problem, operands, generated);
}

}  // namespace gnomon::sparse
