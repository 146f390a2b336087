#include "fft/block.hpp"

namespace gnomon::fft {
namespace {

Step step_for(const std::string& work, layout::ElementLaunch launch, const Region& input, Place spectrum,
              const Region& output, double scale) {
  return {.description = "block kernel: " + work,
          .run =
              [run = layout::load(output.spec.device, std::move(launch)), from = input.place, spectrum,
               to = output.place, scale](const Frame& frame) {
                run(*frame.context,
                    {.destination = frame[to], .source = frame[from], .data = frame[spectrum], .scale = scale});
              },
          .footprint = std::size_t{256} << 10};
}

class Block final : public Provider {
 public:
  [[nodiscard]] std::string_view name() const override { return "block"; }
  [[nodiscard]] std::size_t max_axes() const override { return 1; }
  [[nodiscard]] bool takes_any_spectrum(const Pass& /*pass*/) const override { return true; }
  [[nodiscard]] std::optional<Step> build(const Pass& pass, ScheduleBuilder& builder) const override {
    return step_for(pass.describe(), block_launch(pass, gpu_properties(builder.device().index())), pass.input,
                    pass.input.place, pass.output, pass.scale);
  }
};

}  // namespace

const Provider& block_provider() {
  static const auto* const provider = new Block;
  return *provider;
}

Step build_block_filter(const LineFilter& filter) {
  return step_for(filter.describe(), block_launch(filter, gpu_properties(filter.output.spec.device.index())),
                  filter.input, filter.spectrum.place, filter.output, filter.scale);
}

}  // namespace gnomon::fft
