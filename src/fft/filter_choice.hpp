#pragma once

#include "plan/builder.hpp"

namespace gnomon::fft {

/// What a filter or a convolution reports as its provider.
struct FilterChoice {
  bool fused;
  std::string reason;

  [[nodiscard]] std::string name() const { return fused ? "fused" : "separate"; }
};

/// Adds the fused steps, or where `try_fused` declines, the separate ones. `forced` may insist on either.
FilterChoice add_fused_or_separate(ScheduleBuilder& builder, std::string_view forced, std::string_view obstacle,
                                   const std::function<bool()>& try_fused, const std::function<void()>& add_separate);

}  // namespace gnomon::fft
