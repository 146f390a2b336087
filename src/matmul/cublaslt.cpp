#include <cstring>

#include "core/format.hpp"
#include "layout/loops.hpp"
#include "matmul/cublaslt_call.hpp"
#include "matmul/providers.hpp"
#include "matmul/types.hpp"
#include "plan/native.hpp"

namespace gnomon::linalg {
namespace {

int compute_type(const Work& work) {
  // The headers of CUDA 12 lack these two.
  constexpr int emulated_float32 = 78;
  constexpr int emulated_float64 = 79;
  const bool pedantic = work.arithmetic == Arithmetic::pedantic;
  const bool emulated = work.arithmetic == Arithmetic::emulated;
  const Dtype a = real_dtype(work[Role::a].spec.dtype);
  if (work.accumulator == Dtype::int32) return pedantic ? CUBLAS_COMPUTE_32I_PEDANTIC : CUBLAS_COMPUTE_32I;
  if (a == Dtype::float64)
    return pedantic ? CUBLAS_COMPUTE_64F_PEDANTIC : emulated ? emulated_float64 : CUBLAS_COMPUTE_64F;
  if (pedantic) return CUBLAS_COMPUTE_32F_PEDANTIC;
  if (work.arithmetic == Arithmetic::half_sums && work[Role::d].spec.dtype == Dtype::float16) return CUBLAS_COMPUTE_16F;
  switch (a == Dtype::float32 ? work.arithmetic : Arithmetic::standard) {
    case Arithmetic::tf32: return CUBLAS_COMPUTE_32F_FAST_TF32;
    case Arithmetic::bfloat16: return CUBLAS_COMPUTE_32F_FAST_16BF;
    case Arithmetic::float16: return CUBLAS_COMPUTE_32F_FAST_16F;
    case Arithmetic::emulated: return emulated_float32;
    default: return CUBLAS_COMPUTE_32F;
  }
}

bool has_types(const Work& work) {
  const Dtype a = work[Role::a].spec.dtype;
  const Dtype d = work[Role::d].spec.dtype;
  if (a == Dtype::int8 || work.accumulator == Dtype::int32) return a == Dtype::int8;
  if (size_of(a) > 1) return d == a || d == work.accumulator;
  return a != Dtype::float4_e2m1 && d != Dtype::float4_e2m1 && work.accumulator == Dtype::float32;
}

/// A result of FP8 goes with a c of a half type, even one that is absent, and its bias and auxiliary array follow c.
Dtype c_dtype(const Work& work) {
  if (!is_narrow(work[Role::d].spec.dtype)) return work[Role::d].spec.dtype;
  for (const Role role : {Role::c, Role::bias, Role::auxiliary, Role::recorded}) {
    if (work.has(role) && size_of(work[role].spec.dtype) == 2) return work[role].spec.dtype;
  }
  return Dtype::bfloat16;
}

/// A coefficient as cuBLASLt takes it.
class Scalar {
 public:
  Scalar(std::complex<double> value, Dtype dtype) {
    const auto hold = [&](auto number) { std::memcpy(bytes_.data(), &number, sizeof number); };
    switch (real_dtype(dtype)) {
      case Dtype::int32: hold(static_cast<std::int32_t>(value.real())); break;
      case Dtype::float16: hold(Half(value.real())); break;
      case Dtype::float32: hold(std::complex<float>(value)); break;
      default: hold(value);
    }
  }
  [[nodiscard]] const void* address() const { return bytes_.data(); }

 private:
  alignas(16) std::array<std::byte, 16> bytes_{};
};

struct Call {
  Descriptors described;
  cublasLtMatmulHeuristicResult_t chosen{};
  std::vector<Pointer> pointers;
  /// The batch's axes that cuBLASLt does not loop over, with strides in bytes.
  layout::Loops outer;
  /// Of d, a, b and c, as the loops number them.
  std::array<Place, 4> places;
  Place scratch;
  Dtype scale_type{};
  bool uses_alpha = true;
  bool has_c = false;
  bool has_c_like_d = true;

  void operator()(const Frame& frame) const {
    const Execution& given = Execution::of(frame);
    const bool reads_c = has_c && given.beta != 0.0;
    const Scalar alpha(uses_alpha ? given.alpha : 1, scale_type);
    const Scalar beta(reads_c ? given.beta : 0, scale_type);
    cublasLtMatmulDescOpaque_t here = described.product;
    for (const Pointer& pointer : pointers) set(here, pointer.attribute, frame[pointer.place]);
    for (std::int64_t step = 0; step < layout::step_count(outer); ++step) {
      const layout::Offsets at = layout::offsets_at(outer, step);
      std::byte* const d = frame[places[0]] + at[0];
      const std::byte* const absent_c = has_c_like_d ? d : nullptr;
      check(cublaslt().cublasLtMatmul(described.handle, &here, alpha.address(), frame[places[1]] + at[1], &described.a,
                                      frame[places[2]] + at[2], &described.b, beta.address(),
                                      reads_c ? frame[places[3]] + at[3] : absent_c, &described.c, d, &described.d,
                                      &chosen.algo, frame[scratch], chosen.workspaceSize, frame.context->stream()),
            "cublasLtMatmul");
    }
  }
};

/// The descriptors are plain data, so a copy of them is the user's own.
bindings::NativeStep handles_of(const Call& call) {
  const auto copy = std::make_shared<Call>(call);
  const auto number = [](const void* address) { return reinterpret_cast<std::uintptr_t>(address); };
  const Descriptors& described = copy->described;
  return {.library = "cublasLt",
          .workspace_bytes = call.chosen.workspaceSize,
          .handles = {{"handle", number(described.handle)},
                      {"desc", number(&described.product)},
                      {"a", number(&described.a)},
                      {"b", number(&described.b)},
                      {"c", number(&described.c)},
                      {"d", number(&described.d)},
                      {"algo", number(&copy->chosen.algo)}},
          .owner = copy};
}

std::function<void(const Frame&)> as_run(const Call& call) {
  if (layout::step_count(call.outer) != 1) return call;
  const auto& [d, a, b, c] = call.places;
  return NativeRun{call, {a, b, c, d}, [call] { return handles_of(call); }};
}

/// Sets a matrix's layout, and returns how it is to be read.
cublasOperation_t describe(cublasLtMatrixLayoutOpaque_t& described, const Spec& spec, Dtype dtype,
                           bool prefer_transposed, std::int64_t count, std::int64_t stride) {
  const BlasLayout stored = blas_layout(spec, prefer_transposed).value();
  // cuBLASLt counts values, and packed ones are contiguous along K.
  const std::int64_t unit = values_an_element(dtype);
  const auto rows = static_cast<std::uint64_t>(spec.shape.end()[stored.transposed ? -1 : -2] * unit);
  const auto columns = static_cast<std::uint64_t>(spec.shape.end()[stored.transposed ? -2 : -1]);
  check(cublaslt().cublasLtMatrixLayoutInit_internal(&described, sizeof described, data_type(dtype), rows, columns,
                                                     stored.leading * unit),
        "cublasLtMatrixLayoutInit");
  if (count > 1) {
    set(described, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, static_cast<std::int32_t>(count));
    set(described, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, stride * unit);
  }
  return spec.conjugate ? CUBLAS_OP_C : stored.transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
}

/// All but the epilog. False if the library does not know the compute type.
bool describe_product(const Work& work, const layout::Loop& batch, Call& call) {
  const Spec& a = work[Role::a].spec;
  const Spec& b = work[Role::b].spec;
  const Spec& d = work[Role::d].spec;
  const int compute = compute_type(work);
  call.scale_type = compute == CUBLAS_COMPUTE_16F ? Dtype::float16 : work.accumulator;
  Descriptors& described = call.described;
  described.handle = cublaslt_handle(d.device);
  described.types = {
      compute,           data_type(call.scale_type), data_type(a.dtype), data_type(b.dtype), data_type(c_dtype(work)),
      data_type(d.dtype)};
  const cublasStatus_t status =
      cublaslt().cublasLtMatmulDescInit_internal(&described.product, sizeof described.product,
                                                 static_cast<cublasComputeType_t>(compute), data_type(call.scale_type));
  if (is_refusal(status)) return false;
  check(status, "cublasLtMatmulDescInit");
  set(described.product, CUBLASLT_MATMUL_DESC_TRANSA,
      describe(described.a, a, a.dtype, true, batch.extent, batch.strides[1]));
  set(described.product, CUBLASLT_MATMUL_DESC_TRANSB,
      describe(described.b, b, b.dtype, false, batch.extent, batch.strides[2]));
  describe(described.c, d, c_dtype(work), false, batch.extent, batch.strides[0]);
  describe(described.d, d, d.dtype, false, batch.extent, batch.strides[0]);
  if (work.arithmetic == Arithmetic::fast_sums && is_fp8(a.dtype))
    set(described.product, CUBLASLT_MATMUL_DESC_FAST_ACCUM, std::int8_t{1});
  if (work.selection != nullptr)
    set(described.product, CUBLASLT_MATMUL_DESC_SM_COUNT_TARGET,
        std::int32_t{work.selection->problem.preferences.multiprocessors});
  return true;
}

std::optional<Step> build(const Work& work, ScheduleBuilder& builder) {
  const Spec& a = work[Role::a].spec;
  const Spec& b = work[Role::b].spec;
  const Spec& d = work[Role::d].spec;
  Call call;
  call.outer = layout::loops_over(d.shape, {d.strides, a.strides, b.strides, d.strides}, matrix_axes(d));
  const layout::Loop inner = std::exchange(*std::ranges::max_element(call.outer, {}, &layout::Loop::extent), {});
  for (const std::int64_t extent : {inner.extent, a.shape.back(), d.shape.back(), d.shape.end()[-2]})
    checked_int(extent);
  // An epilog's arrays have strides of their own, so it is fused only where the batch is one axis.
  const auto long_axis = std::find(d.shape.begin(), d.shape.end() - 2, inner.extent) - d.shape.begin();
  const bool one_axis = inner.extent == 1 || (long_axis + 2 < d.rank() && layout::step_count(call.outer) == 1);
  if ((!work.is_plain() && !one_axis) || !describe_product(work, inner, call)) return std::nullopt;
  auto pointers = describe_epilog(work, inner.extent > 1 ? long_axis : -1, call.described.product);
  const auto chosen = pointers ? choose_algorithm(work, call.described) : std::nullopt;
  if (!pointers || !chosen) return std::nullopt;

  count_in_bytes(call.outer, {d.dtype, a.dtype, b.dtype, c_dtype(work)});
  call.places = {work[Role::d].place, work[Role::a].place, work[Role::b].place,
                 work[work.has(Role::c) ? Role::c : Role::d].place};
  call.pointers = std::move(*pointers);
  call.chosen = *chosen;
  call.scratch = builder.workspace().reserve(chosen->workspaceSize);
  call.uses_alpha = work.selection != nullptr;
  call.has_c = work.has(Role::c);
  call.has_c_like_d = !is_narrow(d.dtype);
  constexpr std::array manners{"",
                               ", pedantic",
                               ", in TF32",
                               ", in bfloat16",
                               ", in float16",
                               ", emulated where that is faster",
                               ", summed in float16",
                               ", with fast sums"};
  const bool is_standard = compute_type(work) == CUBLAS_COMPUTE_32F && work.arithmetic != Arithmetic::fast_sums;
  return Step{.description = text("cuBLASLt: product of {} and {}{}{}", a, b,
                                  manners.at(is_standard ? 0 : static_cast<std::size_t>(work.arithmetic)),
                                  work.is_plain() ? "" : ", with its epilog"),
              .run = as_run(call)};
}

}  // namespace

std::optional<Step> build_with_cublaslt(const Work& work, ScheduleBuilder& builder) {
  if (!has_types(work)) return std::nullopt;
  std::optional<Step> step = build(work, builder);
  if (step || work.arithmetic == Arithmetic::standard || work.arithmetic == Arithmetic::pedantic) return step;
  // The other kinds of arithmetic only permit a shortcut.
  Work standard = work;
  standard.arithmetic = Arithmetic::standard;
  return build(standard, builder);
}

}  // namespace gnomon::linalg
