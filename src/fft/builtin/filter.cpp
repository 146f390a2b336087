#include "fft/builtin/filter.hpp"

#include "fft/builtin/step.hpp"

namespace gnomon::fft {

std::optional<Step> build_builtin_filter(const LineFilter& filter, ScheduleBuilder& builder) {
  const std::optional<builtin::Batch> batch = builtin::Batch::of(filter);
  if (!batch) return std::nullopt;
  return build_step(filter.describe(), *batch, choose_strategy(*batch, builder.threads()), builder);
}

}  // namespace gnomon::fft
