#include "matmul/product.hpp"

#include "core/format.hpp"
#include "layout/copier.hpp"
#include "matmul/types.hpp"

namespace gnomon::linalg {
namespace {

/// The dtypes to offer a and b in, the fastest first. Each holds their values exactly.
std::vector<std::array<Dtype, 2>> factor_types(const Work& work, Device device) {
  const Dtype a = work[Role::a].spec.dtype;
  const Dtype b = work[Role::b].spec.dtype;
  std::vector<std::array<Dtype, 2>> types;
  if (device.is_cuda() && work.accumulator == Dtype::int32) types.push_back({a, b});
  if (device.is_cuda() && work.accumulator == Dtype::float32) {
    const Dtype common = promoted(a, b);
    const auto is_fp8 = [](Dtype dtype) { return dtype == Dtype::float8_e4m3 || dtype == Dtype::float8_e5m2; };
    if (is_fp8(a) && is_fp8(b)) types.push_back({a, b});
    const Dtype half = is_narrow(common) ? Dtype::bfloat16 : common;
    if (size_of(half) == 2) types.push_back({half, half});
  }
  // Widening half types to float32 would only be the last resort of a bare product.
  if (types.empty() || work[Role::d].spec.dtype == product_dtype(work))
    types.push_back({product_dtype(work), product_dtype(work)});
  return types;
}

/// `factor` as the library can read it. A copy runs along K, which one-byte types need and the others like.
Region readable(ScheduleBuilder& builder, const Region& factor, Dtype dtype, bool k_is_last, bool whole_batch) {
  const Spec& spec = factor.spec;
  const std::optional<BlasLayout> layout = blas_layout(spec, k_is_last);
  const bool upward = std::ranges::all_of(spec.strides, [](std::int64_t stride) { return stride >= 0; });
  const bool suits =
      layout && (size_of(dtype) > 1 || layout->transposed == k_is_last) && (upward || spec.device.is_cpu());
  if (suits && spec.dtype == dtype && !whole_batch) return factor;
  Dims shape = whole_batch ? spec.shape : distinct_shape(spec);
  for (const std::int64_t axis : matrix_axes(spec)) shape[axis] = spec.shape[axis];
  Region packed = builder.temporary(dtype, shape, matrix_order(shape.size(), !k_is_last));
  builder.copy("repack", factor.corner(shape), packed);
  packed.spec = broadcast_spec(operation, "a factor", packed.spec, spec.shape);
  return packed;
}

/// A GPU's library takes one batch axis at a call. Past this many calls, copies that merge the axes cost less.
bool needs_whole_batches(const Work& work) {
  constexpr std::int64_t most_calls = 64;
  const Spec& d = work[Role::d].spec;
  const layout::Loops batch =
      layout::loops_over(d.shape, {d.strides, work[Role::a].spec.strides, work[Role::b].spec.strides}, matrix_axes(d));
  return d.device.is_cuda() &&
         layout::step_count(batch) / std::ranges::max(batch, {}, &layout::Loop::extent).extent > most_calls;
}

/// Puts c in d's layout, unless beta is zero.
void add_copy_of_c(ScheduleBuilder& builder, const Region& c, const Region& d) {
  builder.add({.description = text("unless beta is zero, repack c: {} to {}", c.spec, d.spec),
               .run = [copy = layout::plan_copy({c.spec, d.spec}), from = c.place, to = d.place](const Frame& frame) {
                 if (static_cast<const Coefficients*>(frame.extra)->beta != 0.0)
                   copy(*frame.context, frame[from], frame[to]);
               }});
}

}  // namespace

Dtype product_dtype(const Work& work) { return work.accumulator == Dtype::int32 ? Dtype::float64 : work.accumulator; }

bool add_in_one_call(ScheduleBuilder& builder, const Work& given) {
  const Work oriented = by_columns(given);
  const Region& d = oriented[Role::d];
  const auto is_upward = [](std::int64_t stride) { return stride > 0; };
  if (!blas_layout(d.spec) || !std::ranges::all_of(d.spec.strides, is_upward) || oriented[Role::a].spec.size() == 0)
    return false;

  const auto attempt_in = [&](const std::array<Dtype, 2>& types) {
    Work work = oriented;
    const bool whole = needs_whole_batches(work);
    work.regions[Role::a] = readable(builder, work[Role::a], types[0], true, whole);
    work.regions[Role::b] = readable(builder, work[Role::b], types[1], false, whole);
    if (work.has(Role::c)) {
      const Spec& c = work[Role::c].spec;
      if (c.dtype != d.spec.dtype || c.conjugate || c.alignment < d.spec.alignment || !same_layout(c, d.spec)) {
        // Rounding c before beta and its scale are applied would change the result.
        if (c.dtype != d.spec.dtype && promoted(c.dtype, d.spec.dtype) != d.spec.dtype) return false;
        const Region copy =
            may_add_in_place(d.spec) ? d : Region{d.spec, builder.workspace().reserve(byte_range(d.spec).size())};
        add_copy_of_c(builder, work[Role::c], copy);
        work.regions[Role::c] = copy;
      }
    }
    std::optional<Step> step = (builder.device().is_cpu() ? build_with_cblas : build_with_cublaslt)(work, builder);
    if (step) builder.add(std::move(*step));
    return step.has_value();
  };
  const WorkspaceLayout before = builder.workspace();
  const bool added = std::ranges::any_of(factor_types(oriented, builder.device()), [&](const auto& types) {
    return builder.attempt([&] { return attempt_in(types); });
  });
  builder.workspace().release_since(before);
  return added;
}

void add_bare_product(ScheduleBuilder& builder, const Work& work, const Region& product) {
  if (work[Role::a].spec.size() == 0) {
    builder.zero(product);
    return;
  }
  Work bare{.regions = {}, .accumulator = product.spec.dtype, .rounding = work.rounding, .uses_alpha = work.uses_alpha};
  bare.regions[Role::a] = work[Role::a];
  bare.regions[Role::b] = work[Role::b];
  bare.regions[Role::d] = product;
  if (!add_in_one_call(builder, bare)) {
    fail<LibraryError>("{}: the library has no product of {} and {}", operation, work[Role::a].spec,
                       work[Role::b].spec);
  }
}

}  // namespace gnomon::linalg
