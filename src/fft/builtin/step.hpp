#pragma once

#include "fft/builtin/strategy.hpp"

namespace gnomon::fft::builtin {

/// The step that does `batch` by a strategy that can. `what` begins its description.
Step build_step(const std::string& what, const Batch& batch, Strategy strategy, ScheduleBuilder& builder);

}  // namespace gnomon::fft::builtin
