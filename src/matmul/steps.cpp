#include "matmul/steps.hpp"

#include "core/format.hpp"
#include "matmul/epilog_problem.hpp"
#include "matmul/finish.hpp"
#include "matmul/product.hpp"

namespace gnomon::linalg {
namespace {

/// `type` is the operation's name in device code. Offsets count the two regions' own elements.
template <class Operation>
void add_elementwise(ScheduleBuilder& builder, const char* description, const char* type, const Region& source,
                     const Region& destination) {
  const layout::Loops loops =
      layout::loops_over(destination.spec.shape, {destination.spec.strides, source.spec.strides});
  builder.add(
      {.description = description,
       .run = [run = builder.device().is_cpu()
                         ? layout::elementwise_loop<Operation>(loops)
                         : layout::load(builder.device(),
                                        layout::elementwise_launch(
                                            "gnomon_flags", "#include <matmul/kernels/epilog.cuh>", type, loops, 2)),
               from = source.place, to = destination.place](const Frame& frame) {
         run(*frame.context, {.destination = frame[to], .source = frame[from]});
       }});
}

/// sums = the sum along each row of `matrices`, as their product with a vector of ones.
void add_row_sums(ScheduleBuilder& builder, const Region& matrices, Dtype accumulator, const Region& sums) {
  if (sums.spec.size() == 0) return;
  const WorkspaceLayout before = builder.workspace();
  Region ones = builder.temporary(Dtype::uint8, {}, {});
  add_elementwise<kernels::WriteOne>(builder, "make a one", "WriteOne", ones, ones);
  Dims shape = matrices.spec.shape;
  const std::int64_t length = std::exchange(shape[shape.size() - 1], 1);
  const Region total = builder.temporary(accumulator, shape, matrix_order(shape.size(), true));
  shape[shape.size() - 2] = length;
  ones.spec = broadcast_spec(operation, "one", ones.spec, shape);

  Work sum{.regions = {{matrices, ones}}, .accumulator = accumulator, .uses_alpha = false};
  add_bare_product(builder, sum, total);
  builder.copy("convert", {canonical(Spec::contiguous(accumulator, sums.spec.shape, builder.device())), total.place},
               sums);
  builder.workspace().release_since(before);
}

void add_bias_gradient(ScheduleBuilder& builder, const Work& work) {
  using enum BiasGradient;
  const BiasGradient kind = work.bias_gradient;
  if (kind == none) return;
  const Region& summed = work[kind == a_rows ? Role::a : kind == b_columns ? Role::b : Role::d];
  add_row_sums(builder, kind == a_rows || kind == result_rows ? summed : transposed(summed), work.accumulator,
               work[Role::bias_gradient]);
}

/// The finishing pass, with the auxiliary array cut to M x N or, if it is a mask, spread into flags.
void add_finish_with_auxiliary(ScheduleBuilder& builder, Work work) {
  const Role role = is_gradient(work.activation) ? Role::recorded : Role::auxiliary;
  const Dims shape = work[Role::d].spec.shape;
  if (!work.has(role) || !uses_mask(work.activation)) {
    if (work.has(role)) work.regions[role] = work[role].corner(shape);
    add_finish(builder, work);
    return;
  }
  const Region mask = work[role];
  const Dims order = matrix_order(shape.size(), true);
  const Region words = builder.temporary(Dtype::uint64, mask.spec.shape, order);
  Dims padded = mask.spec.shape;
  padded[padded.size() - 2] *= 8;
  work.regions[role] = Region{Spec::ordered(Dtype::uint8, padded, order, builder.device()), words.place}.corner(shape);
  if (role == Role::recorded) {
    add_elementwise<kernels::UnpackFlags>(builder, "spread the mask into flags", "UnpackFlags", mask, words);
    add_finish(builder, work);
  } else {
    builder.zero(words);
    add_finish(builder, work);
    add_elementwise<kernels::PackFlags>(builder, "pack the flags into the mask", "PackFlags", words, mask);
  }
}

void add_product_and_finish(ScheduleBuilder& builder, const Work& work) {
  const WorkspaceLayout before = builder.workspace();
  const Spec& d = work[Role::d].spec;
  const Dtype dtype = product_dtype(work);
  const std::optional<BlasLayout> layout = blas_layout(d);
  const bool in_d = d.dtype == dtype && d.is_dense() && layout && d.alignment >= size_of(dtype) && !work.has(Role::c);
  const Region product =
      in_d ? work[Role::d]
           : builder.temporary(dtype, d.shape, matrix_order(d.shape.size(), layout && !layout->transposed));
  add_bare_product(builder, work, product);
  Work rest = work;
  rest.regions[Role::a] = product;
  add_finish_with_auxiliary(builder, rest);
  builder.workspace().release_since(before);
}

}  // namespace

bool add_work(ScheduleBuilder& builder, const Work& work) {
  if (work.has(Role::amax)) builder.zero(work[Role::amax]);
  const Spec& d = work[Role::d].spec;
  if (work.has(Role::auxiliary)) {
    // Rows of padding are zeros.
    const std::int64_t rows = work[Role::auxiliary].spec.shape.end()[-2] * (uses_mask(work.activation) ? 8 : 1);
    if (rows != d.shape.end()[-2]) builder.zero(work[Role::auxiliary]);
  }
  if (d.size() > 0 && add_in_one_call(builder, work)) return true;

  // A sum that the library cannot fuse need not keep it from fusing the rest.
  Work without_sum = work;
  without_sum.bias_gradient = BiasGradient::none;
  without_sum.regions[Role::bias_gradient].reset();
  const bool mostly_fused = d.size() == 0 || (work.has(Role::bias_gradient) && add_in_one_call(builder, without_sum));
  if (!mostly_fused) add_product_and_finish(builder, without_sum);
  add_bias_gradient(builder, work);
  return false;
}

}  // namespace gnomon::linalg
