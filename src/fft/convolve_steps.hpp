#pragma once

#include "fft/filter_choice.hpp"

namespace gnomon::fft {

/// A part of the full convolution of two arrays. None is empty.
struct Convolution {
  /// Along the other axes, each has the output's extent or one element.
  Region x;
  Region kernel;
  Region output;
  Dims axes;
  /// Along each of `axes`, the index in the full convolution of the output's first element.
  Dims starts;
};

FilterChoice add_convolution(ScheduleBuilder& builder, const Convolution& convolution, std::string_view forced);

}  // namespace gnomon::fft
