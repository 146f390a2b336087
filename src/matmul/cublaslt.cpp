#include <limits>

#include "core/format.hpp"
#include "layout/loops.hpp"
#include "matmul/cublaslt_epilog.hpp"

namespace gnomon::linalg {
namespace {

constexpr std::uint64_t most_workspace = 32 << 20;
// As the batch's loops number them.
constexpr std::array matrices{Role::d, Role::a, Role::b};

cublasComputeType_t compute_type(const Work& work) {
  if (work.accumulator == Dtype::int32) return CUBLAS_COMPUTE_32I;
  if (real_dtype(work.accumulator) == Dtype::float64) return CUBLAS_COMPUTE_64F;
  constexpr std::array rounded{CUBLAS_COMPUTE_32F, CUBLAS_COMPUTE_32F_FAST_TF32, CUBLAS_COMPUTE_32F_FAST_16BF,
                               CUBLAS_COMPUTE_32F_FAST_16F};
  return rounded.at(real_dtype(work[Role::a].spec.dtype) == Dtype::float32 ? static_cast<std::size_t>(work.rounding)
                                                                           : 0);
}

bool has_types(const Work& work) {
  const Dtype a = work[Role::a].spec.dtype;
  const Dtype d = work[Role::d].spec.dtype;
  if (a == Dtype::int8 || work.accumulator == Dtype::int32) return a == Dtype::int8;
  if (size_of(a) > 1) return d == a || d == work.accumulator;
  // With an FP8 result it wants a c of another type than d's.
  const bool fp8_result = d == Dtype::float8_e4m3 || d == Dtype::float8_e5m2;
  return fp8_result ? !work.has(Role::c) : d != Dtype::float4_e2m1;
}

/// A coefficient in the accumulator's type.
struct Scalar {
  Scalar(std::complex<double> value, Dtype dtype)
      : wide(value), single(value), integer(dtype == Dtype::int32 ? static_cast<std::int32_t>(value.real()) : 0) {}
  [[nodiscard]] const void* in(Dtype dtype) const {
    if (dtype == Dtype::int32) return &integer;
    return real_dtype(dtype) == Dtype::float64 ? static_cast<const void*>(&wide) : &single;
  }
  alignas(16) std::complex<double> wide;
  alignas(8) std::complex<float> single;
  std::int32_t integer;
};

struct Call {
  cublasLtHandle_t handle = nullptr;
  cublasLtMatmulDescOpaque_t description{};
  /// Of d, a, b and c.
  std::array<cublasLtMatrixLayoutOpaque_t, 4> layouts{};
  cublasLtMatmulHeuristicResult_t chosen{};
  std::vector<Pointer> pointers;
  /// The batch's axes that cuBLASLt does not loop over, with strides in bytes.
  layout::Loops outer;
  std::array<Place, 3> places;
  std::optional<Place> c;
  Place scratch;
  Dtype accumulator{};
  bool uses_alpha = true;
  bool has_c_like_d = true;

  void operator()(const Frame& frame) const {
    const auto& given = *static_cast<const Coefficients*>(frame.extra);
    const Scalar alpha(uses_alpha ? given.alpha : 1, accumulator);
    const Scalar beta(c ? given.beta : 0, accumulator);
    cublasLtMatmulDescOpaque_t here = description;
    for (const Pointer& pointer : pointers) set(here, pointer.attribute, frame[pointer.place]);
    const auto layout = [&](std::size_t i) { return const_cast<cublasLtMatrixLayout_t>(&layouts.at(i)); };
    for (std::int64_t step = 0; step < layout::step_count(outer); ++step) {
      const layout::Offsets at = layout::offsets_at(outer, step);
      const bool reads_c = c && given.beta != 0.0;
      std::byte* const d = frame[places[0]] + at[0];
      check(cublaslt().cublasLtMatmul(handle, &here, alpha.in(accumulator), frame[places[1]] + at[1], layout(1),
                                      frame[places[2]] + at[2], layout(2), beta.in(accumulator),
                                      reads_c        ? frame[*c] + at[0]
                                      : has_c_like_d ? d
                                                     : nullptr,
                                      layout(3), d, layout(0), &chosen.algo, frame[scratch], chosen.workspaceSize,
                                      frame.context->stream()),
            "cublasLtMatmul");
    }
  }
};

/// Sets a matrix's layout, and returns how it is to be read.
cublasOperation_t describe(cublasLtMatrixLayoutOpaque_t& described, const Spec& spec, Dtype dtype,
                           bool prefer_transposed, std::int64_t count, std::int64_t stride) {
  const BlasLayout stored = blas_layout(spec, prefer_transposed).value();
  const auto rows = static_cast<std::uint64_t>(spec.shape.end()[stored.transposed ? -1 : -2]);
  const auto columns = static_cast<std::uint64_t>(spec.shape.end()[stored.transposed ? -2 : -1]);
  check(cublaslt().cublasLtMatrixLayoutInit_internal(&described, sizeof described, data_type(dtype), rows, columns,
                                                     stored.leading),
        "cublasLtMatrixLayoutInit");
  if (count > 1) {
    set(described, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, static_cast<std::int32_t>(count));
    set(described, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, stride);
  }
  return spec.conjugate ? CUBLAS_OP_C : stored.transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
}

/// Of every member of the batch.
std::uint32_t least_alignment(const Spec& spec) {
  std::size_t alignment = spec.alignment;
  for (int axis = 0; axis + 2 < spec.rank(); ++axis) {
    if (spec.shape[axis] > 1)
      alignment = std::min(alignment, alignment_of(static_cast<std::size_t>(spec.strides[axis]) * size_of(spec.dtype)));
  }
  return static_cast<std::uint32_t>(alignment);
}

bool choose_algorithm(const Work& work, Call& call) {
  cublasLtMatmulPreferenceOpaque_t preference{};
  check(cublaslt().cublasLtMatmulPreferenceInit_internal(&preference, sizeof preference),
        "cublasLtMatmulPreferenceInit");
  set(preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, most_workspace);
  // The other schemes keep partial sums in the result's type.
  set(preference, CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, std::uint32_t{CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE});
  set(preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, least_alignment(work[Role::a].spec));
  set(preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, least_alignment(work[Role::b].spec));
  set(preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, least_alignment(work[Role::d].spec));
  set(preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, least_alignment(work[Role::d].spec));
  int found = 0;
  auto& [d, a, b, c] = call.layouts;
  const cublasStatus_t status = cublaslt().cublasLtMatmulAlgoGetHeuristic(call.handle, &call.description, &a, &b, &c,
                                                                          &d, &preference, 1, &call.chosen, &found);
  if (status == CUBLAS_STATUS_NOT_SUPPORTED || status == CUBLAS_STATUS_INVALID_VALUE) return false;
  check(status, "cublasLtMatmulAlgoGetHeuristic");
  return found > 0;
}

}  // namespace

std::optional<Step> build_with_cublaslt(const Work& work, ScheduleBuilder& builder) {
  if (!has_types(work)) return std::nullopt;
  const Spec& a = work[Role::a].spec;
  const Spec& b = work[Role::b].spec;
  const Spec& d = work[Role::d].spec;
  Call call;
  call.outer = layout::loops_over(d.shape, {d.strides, a.strides, b.strides}, matrix_axes(d));
  const layout::Loop inner = std::exchange(*std::ranges::max_element(call.outer, {}, &layout::Loop::extent), {});
  if (std::max({inner.extent, a.shape.back(), d.shape.back(), d.shape.end()[-2]}) >
      std::numeric_limits<std::int32_t>::max()) {
    fail<ValueError>("{}: d has shape {} and K is {}; cuBLASLt's limit for an extent or a batch is 2^31 - 1", operation,
                     d.shape, a.shape.back());
  }
  // An epilog's arrays have strides of their own, so it is fused only where the batch is one axis.
  const auto long_axis = std::find(d.shape.begin(), d.shape.end() - 2, inner.extent) - d.shape.begin();
  const bool one_axis = inner.extent == 1 || (long_axis + 2 < d.rank() && layout::step_count(call.outer) == 1);
  if (!work.is_plain() && !one_axis) return std::nullopt;

  call.handle = cublaslt_handle(builder.device());
  check(cublaslt().cublasLtMatmulDescInit_internal(&call.description, sizeof call.description, compute_type(work),
                                                   data_type(work.accumulator)),
        "cublasLtMatmulDescInit");
  std::optional<std::vector<Pointer>> pointers =
      describe_epilog(work, inner.extent > 1 ? long_axis : -1, call.description);
  if (!pointers) return std::nullopt;
  call.pointers = std::move(*pointers);
  describe(call.layouts[0], d, d.dtype, false, inner.extent, inner.strides[0]);
  set(call.description, CUBLASLT_MATMUL_DESC_TRANSA,
      describe(call.layouts[1], a, a.dtype, true, inner.extent, inner.strides[1]));
  set(call.description, CUBLASLT_MATMUL_DESC_TRANSB,
      describe(call.layouts[2], b, b.dtype, false, inner.extent, inner.strides[2]));
  call.has_c_like_d = size_of(d.dtype) > 1;
  describe(call.layouts[3], d, call.has_c_like_d ? d.dtype : Dtype::bfloat16, false, inner.extent, inner.strides[0]);
  if (!choose_algorithm(work, call)) return std::nullopt;

  for (std::size_t i = 0; i < matrices.size(); ++i) {
    const Region& matrix = work[matrices.at(i)];
    call.places.at(i) = matrix.place;
    for (layout::Loop& loop : call.outer) loop.strides.at(i) *= static_cast<std::int64_t>(size_of(matrix.spec.dtype));
  }
  if (work.has(Role::c)) call.c = work[Role::c].place;
  call.scratch = builder.workspace().reserve(call.chosen.workspaceSize);
  call.accumulator = work.accumulator;
  call.uses_alpha = work.uses_alpha;
  return Step{.description = text("cuBLASLt: product of {} and {}{}", a, b, work.is_plain() ? "" : ", with its epilog"),
              .run = std::move(call)};
}

}  // namespace gnomon::linalg
