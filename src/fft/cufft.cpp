#include <bit>

#include "core/log.hpp"
#include "cuda/data_type.hpp"
#include "fft/cufft_plan.hpp"
#include "fft/hooks.hpp"
#include "plan/native.hpp"

namespace gnomon::fft {
namespace {

/// Within the limits of cuFFT's half precision: powers of two, and fewer than 2^32 elements.
bool is_plain_half(const Pass& pass) {
  const Spec& input = pass.input.spec;
  const auto is_power_of_two = [](std::int64_t length) {
    return length > 1 && std::has_single_bit(static_cast<std::uint64_t>(length));
  };
  return input.dtype == (pass.kind == Kind::r2c ? Dtype::float16 : Dtype::complex32) &&
         pass.output.spec.dtype == Dtype::complex32 && !input.conjugate && !pass.is_padded() && pass.scale == 1 &&
         input.is_dense() && pass.output.spec.is_dense() && input.size() < (std::int64_t{1} << 31) &&
         std::ranges::all_of(pass.lengths, is_power_of_two);
}

CufftRequest::Callback callback_for(HookRole role, const Hook& hook, const Spec& operand) {
  const int type = (role == HookRole::prolog ? CUFFT_CB_LD_COMPLEX : CUFFT_CB_ST_COMPLEX) +
                   (is_complex(operand.dtype) ? 0 : CUFFT_CB_LD_REAL) +
                   (real_dtype(operand.dtype) == Dtype::float64 ? CUFFT_CB_LD_COMPLEX_DOUBLE : 0);
  cuda::load_linker();
  return {static_cast<cufftXtCallbackType>(type),
          hook_lto_ir(role, hook, operand.dtype, gpu_properties(operand.device.index()).architecture), hook.data};
}

class Cufft final : public Provider {
 public:
  [[nodiscard]] std::string_view name() const override { return "cufft"; }
  [[nodiscard]] std::size_t max_axes() const override { return 3; }
  [[nodiscard]] bool takes_any_spectrum(const Pass& /*pass*/) const override { return false; }

  [[nodiscard]] std::optional<Step> build(const Pass& pass, ScheduleBuilder& builder) const override {
    if (!pass.is_plain() && !is_plain_half(pass)) return std::nullopt;
    const std::optional<CufftLayout> layout = cufft_layout(pass);
    const bool hooked = pass.prolog != nullptr || pass.epilog != nullptr;
    if (!layout || (hooked && (library_.set_callback == nullptr || pass.lengths.back() == 1))) return std::nullopt;

    const Spec& input = pass.input.spec;
    const Spec& output = pass.output.spec;
    CufftRequest request{input.device,
                         *layout,
                         cuda::data_type(input.dtype),
                         cuda::data_type(output.dtype),
                         cuda::data_type(complex_dtype(output.dtype)),
                         {}};
    if (pass.prolog != nullptr) request.callbacks.push_back(callback_for(HookRole::prolog, *pass.prolog, input));
    if (pass.epilog != nullptr) request.callbacks.push_back(callback_for(HookRole::epilog, *pass.epilog, output));
    std::shared_ptr<CufftPlan> plan;
    try {
      plan = std::make_shared<CufftPlan>(std::move(request));
    } catch (const LibraryError& error) {
      if (!hooked) throw;
      // A repacking kernel takes the hook instead, and if the hook is at fault its linker says how.
      log(LogLevel::info, "cuFFT does not take the hook: {}", error.what());
      return std::nullopt;
    }
    const Place scratch = builder.workspace().reserve(plan->workspace_bytes());
    const auto run = [plan, scratch, from = pass.input.place, to = pass.output.place,
                      direction = pass.direction](const Frame& frame) {
      plan->execute(frame.context->stream(), frame[from], frame[to], frame[scratch], direction);
    };
    return Step{.description = "cuFFT: " + pass.describe(),
                .run = NativeRun{run, {pass.input.place, pass.output.place}, [plan] { return plan->native(); }},
                .footprint = (std::size_t{1} << 20) + pass.table_bytes()};
  }

 private:
  const CufftLibrary& library_ = cufft();
};

}  // namespace

const Provider& cufft_provider() {
  static const auto* const provider = new Cufft;
  return *provider;
}

}  // namespace gnomon::fft
