#include "fft/provider.hpp"

#include "fft/builtin/step.hpp"

namespace gnomon::fft {
namespace {

class BuiltinProvider final : public Provider {
 public:
  [[nodiscard]] std::string_view name() const override { return "builtin"; }
  [[nodiscard]] std::size_t max_axes() const override { return 1; }
  [[nodiscard]] bool takes_any_spectrum(const Pass& /*pass*/) const override { return true; }

  [[nodiscard]] std::optional<Step> build(const Pass& pass, ScheduleBuilder& builder) const override {
    const std::optional<builtin::Batch> batch = builtin::Batch::of(pass);
    if (!batch) return std::nullopt;
    return build_step(pass.describe(), *batch, choose_strategy(*batch, builder.threads()), builder);
  }
};

}  // namespace

const Provider& builtin_provider() {
  static const BuiltinProvider provider;
  return provider;
}

}  // namespace gnomon::fft
