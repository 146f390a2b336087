#pragma once

#include <optional>

#include "plan/builder.hpp"

namespace gnomon::fft {

/// Overlap-save: how a long line is cut into windows of a transform's length.
///
/// Window w holds the input's samples from `first + w * hop` on, and zeros where the input has none. Of its filtered
/// samples the last `hop` are kept: they are the output's from `w * hop` on, as far as the output reaches.
struct Windows {
  std::int64_t first = 0;  ///< May be negative.
  std::int64_t hop = 0;
};

/// output = scale * inverse(forward(input) * spectrum) along one axis, with neither transform scaled.
///
/// The three regions have the same shape but along `axis`; the input and the spectrum may repeat through strides of
/// zero. None is empty. Without windows, the input and the output have `length` elements along the axis, and may be the
/// same elements.
struct LineFilter {
  /// float32 or float64: what the arithmetic is done in.
  Dtype precision = Dtype::float32;
  /// The input and the output are real, and the spectrum has length / 2 + 1 bins rather than `length`.
  /// As in NumPy, the imaginary parts of the product's first bin, and of its last for an even length, are ignored.
  bool real = false;
  /// Of any dtypes, and perhaps conjugated. A provider may refuse all but those of its precision.
  Region input;
  Region spectrum;
  Region output;
  std::int64_t axis = 0;
  std::int64_t length = 0;
  double scale = 1;
  std::optional<Windows> windows;
  /// On a GPU, for complex lines: the spectrum is the odd bins of a transform twice as long, and the result is added
  /// to the output. After a plain filter by the even bins, that completes the longer filter of the zero-padded line.
  bool adds_odd_bins = false;

  [[nodiscard]] std::string describe() const;
};

}  // namespace gnomon::fft
