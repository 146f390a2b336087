#pragma once

#include "fft/line_filter.hpp"

namespace gnomon::fft {

/// The step that does `filter` on the CPU in one pass over memory, or nothing. It may reserve workspace for the step's
/// own use, and adds no steps.
std::optional<Step> build_builtin_filter(const LineFilter& filter, ScheduleBuilder& builder);

}  // namespace gnomon::fft
