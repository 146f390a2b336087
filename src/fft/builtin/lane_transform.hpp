#pragma once

#include "fft/builtin/lane_fft.hpp"
#include "fft/builtin/untangler.hpp"

namespace gnomon::fft::builtin {

/// Any Transform of a vector's worth of lines.
template <class T>
class LaneTransform {
 public:
  LaneTransform(const Transform& transform, int vector_bytes)
      : transform_(transform),
        vector_bytes_(vector_bytes),
        fft_(transform.complex_length(), transform.direction, vector_bytes),
        untangler_(transform, vector_bytes) {}

  /// How many rows each buffer must hold.
  [[nodiscard]] std::int64_t buffer_rows() const { return fft_.buffer_rows() + 1; }
  [[nodiscard]] std::size_t footprint() const { return fft_.footprint() + untangler_.footprint(); }
  /// `rows` is one of the buffers. Returns the one that holds the result.
  T* run(T* rows, RowBuffers<T> buffers) const;

 private:
  Transform transform_;
  int vector_bytes_;
  LaneFft<T> fft_;
  Untangler<T> untangler_;
};

}  // namespace gnomon::fft::builtin
