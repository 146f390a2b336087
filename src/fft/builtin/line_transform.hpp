#pragma once

#include "fft/builtin/line_fft.hpp"
#include "fft/builtin/untangler.hpp"

namespace gnomon::fft::builtin {

/// Any Transform of one contiguous line, whose complex length has a line_recipe.
template <class T>
class LineTransform {
 public:
  LineTransform(const Transform& transform, int vector_bytes)
      : transform_(transform),
        fft_(transform.complex_length(), transform.direction, vector_bytes),
        untangler_(transform, vector_bytes),
        widened_size_(transform.kind == Kind::c2c || transform.is_halved() ? 0 : scratch_piece(2 * transform.length)) {}

  [[nodiscard]] std::int64_t scratch_size(int threads) const { return widened_size_ + fft_.scratch_size(threads); }
  [[nodiscard]] std::size_t footprint() const { return fft_.footprint() + untangler_.footprint(); }
  /// `input` may be `output`, if there is room for both.
  void run(const T* input, T* output, T scale, Team<T> team) const;

 private:
  void run_widened(const T* input, T* output, T scale, Team<T> team) const;

  Transform transform_;
  LineFft<T> fft_;
  Untangler<T> untangler_;
  std::int64_t widened_size_;
};

}  // namespace gnomon::fft::builtin
