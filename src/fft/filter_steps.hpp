#pragma once

#include "fft/filter_choice.hpp"

namespace gnomon::fft {

/// output = inverse(forward(x) * h), normalised. None is empty, and `h` has the shape of the spectrum.
struct Filter {
  Region x;
  Region h;
  Region output;
  /// For real x the last is halved.
  Dims axes;
};

FilterChoice add_filter(ScheduleBuilder& builder, Filter filter, std::string_view forced);

}  // namespace gnomon::fft
