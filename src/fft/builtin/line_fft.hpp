#pragma once

#include <optional>

#include "fft/builtin/four_step.hpp"

namespace gnomon::fft::builtin {

/// The complex transform of one contiguous line, at any length that has a line_recipe.
template <class T>
class LineFft {
 public:
  LineFft(std::int64_t length, Direction direction, int vector_bytes)
      : LineFft(length, line_recipe(length, vector_bytes, lanes_in<T>(vector_bytes)), direction, vector_bytes) {}

  [[nodiscard]] std::int64_t scratch_size(int threads) const { return padded_size_ + first_.scratch_size(threads); }
  [[nodiscard]] std::size_t footprint() const;
  /// `input` may be `output`.
  void run(const T* input, T* output, T scale, Team<T> team) const;

 private:
  LineFft(std::int64_t length, const LineRecipe& recipe, Direction direction, int vector_bytes);

  int vector_bytes_;
  FourStep<T> first_;
  // Only for Bluestein's method.
  std::optional<FourStep<T>> second_;
  Chirp<T> tables_;
  std::int64_t padded_size_ = 0;
};

}  // namespace gnomon::fft::builtin
