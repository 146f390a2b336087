#pragma once

#include "fft/builtin/chirp.hpp"
#include "fft/builtin/stockham.hpp"

namespace gnomon::fft::builtin {

/// The complex transform of rows, at any length.
template <class T>
class LaneFft {
 public:
  LaneFft(std::int64_t length, Direction direction, int vector_bytes);

  /// How many rows each buffer must hold.
  [[nodiscard]] std::int64_t buffer_rows() const { return padded_length_; }
  [[nodiscard]] std::size_t footprint() const {
    return (padded_length_ == length_ ? 2 : 7) * padded_length_ * sizeof(T);
  }
  /// As Stockham::run.
  T* run(T* rows, RowBuffers<T> buffers) const {
    return padded_length_ == length_ ? first_.run(rows, buffers) : run_bluestein(rows, buffers);
  }

 private:
  T* run_bluestein(const T* rows, RowBuffers<T> buffers) const;

  std::int64_t length_;
  std::int64_t padded_length_;
  int vector_bytes_;
  Stockham<T> first_;
  // Only for Bluestein's method.
  Stockham<T> second_;
  Chirp<T> tables_;
};

}  // namespace gnomon::fft::builtin
