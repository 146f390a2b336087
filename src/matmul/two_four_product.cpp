#include "matmul/two_four_product.hpp"

#include "core/format.hpp"
#include "matmul/compression.hpp"
#include "matmul/constants.hpp"
#include "matmul/providers.hpp"
#include "matmul/types.hpp"

namespace gnomon::linalg {
namespace {

bool has_two_four_types(const Work& work) {
  const Dtype a = work[Role::a].spec.dtype;
  const Dtype d = work[Role::d].spec.dtype;
  const auto is_like_d = [&](Role role) { return !work.has(role) || work[role].spec.dtype == d; };
  const bool suits_a = is_fp8(a) ? d == Dtype::float16 || d == Dtype::bfloat16 || d == Dtype::float32 : d == a;
  // What bias it takes with a float32 result is not documented.
  return work[Role::b].spec.dtype == a && suits_a && is_like_d(Role::c) && is_like_d(Role::bias) &&
         (!work.has(Role::bias) || d != Dtype::float32);
}

bool has_epilog(const Work& work) {
  if (work.custom || !work.has_only({Role::c, Role::bias}) || work.bias == Bias::per_column) return false;
  return work.activation == Activation::none || work.activation == Activation::relu;
}

/// Every row or column of every member begins at a multiple of 16 bytes.
bool is_usable(const Spec& spec, bool must_be_by_columns = false) {
  const std::optional<BlasLayout> layout = blas_layout(spec);
  return layout && !(must_be_by_columns && layout->transposed) && least_alignment(spec) >= planned_alignment &&
         static_cast<std::size_t>(layout->leading) * size_of(spec.dtype) % planned_alignment == 0;
}

/// A temporary by columns, with more of them.
Region widened(ScheduleBuilder& builder, const Spec& like, std::int64_t columns) {
  Dims shape = like.shape;
  shape.end()[-1] = columns;
  return builder.temporary(like.dtype, shape, matrix_order(shape.size(), true));
}

}  // namespace

bool add_two_four_product(ScheduleBuilder& builder, const Work& given) {
  Work work = given.is(Role::a, Structure::Kind::two_four) ? given : transposed(given);
  if (work.structures.a.compression.architecture == 0 || work.arithmetic == Arithmetic::pedantic ||
      !work.allows("cusparselt") || !has_two_four_types(work) || !has_epilog(work)) {
    return false;
  }
  const Region b = work[Role::b];
  const Region d = work[Role::d];
  const std::int64_t n = round_up(d.spec.shape.back(), is_fp8(b.spec.dtype) ? 16 : 8);
  const bool pads = n != d.spec.shape.back();
  if (pads || !is_usable(b.spec, is_fp8(b.spec.dtype))) {
    work.regions[Role::b] = widened(builder, b.spec, n);
    if (pads) builder.zero(work[Role::b]);
    builder.copy("repack", b, work[Role::b].corner(b.spec.shape));
  }
  if (pads || !is_usable(d.spec)) work.regions[Role::d] = widened(builder, d.spec, n);
  const Region& written = work[Role::d];
  if (work.has(Role::c) && (!same_layout(work[Role::c].spec, written.spec) || !is_usable(work[Role::c].spec))) {
    if (pads) builder.zero(written);
    add_copy_of_c(builder, work[Role::c], written.corner(d.spec.shape));
    work.regions[Role::c] = written;
  }
  if (work.has(Role::bias)) {
    Dims column = work[Role::bias].spec.shape;
    column.end()[-1] = 1;
    const Region bias = work[Role::bias].corner(column);
    work.regions[Role::bias] = is_usable(bias.spec, true) ? bias : repacked(builder, bias, bias.spec.dtype, false);
  }
  std::optional<Step> step = build_with_cusparselt(work, builder);
  if (!step) return false;
  builder.add(std::move(*step));
  if (written.place != d.place) builder.copy("repack", written.corner(d.spec.shape), d);
  return true;
}

Region add_expansion(ScheduleBuilder& builder, const Compression& compression, Place storage) {
  if (compression.architecture == 0) return add_portable_expansion(builder, compression, storage);
  // cuSPARSELt's layout is its secret, but a product with the identity is exact.
  const std::int64_t length = compression.length;
  Region dense = builder.temporary(is_fp8(compression.dtype) ? Dtype::bfloat16 : compression.dtype,
                                   {compression.lines, length}, {0, 1});
  const WorkspaceLayout before = builder.workspace();
  Work work{{.structures = {{.kind = Structure::Kind::two_four, .compression = compression}}}};
  work.regions[Role::a] = {canonical(dense_like(dense.spec, compression.dtype, builder.device())), storage};
  work.regions[Role::b] = add_identity(builder, compression.dtype, length);
  work.regions[Role::d] = dense;
  if (!add_two_four_product(builder, work))
    fail<LibraryError>("cuSPARSELt has no product of the matrix that it compressed, {}", work[Role::a].spec);
  builder.workspace().release_since(before);
  return dense;
}

}  // namespace gnomon::linalg
