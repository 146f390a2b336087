#pragma once

#include "fft/builtin/batch.hpp"
#include "fft/builtin/line_transform.hpp"

namespace gnomon::fft::builtin {

/// Does a batch a line at a time. A task is one window of one line, and may take several threads.
template <class T>
class WithinLines {
 public:
  WithinLines(Batch batch, int vector_bytes);

  [[nodiscard]] std::int64_t task_count() const { return batch_.line_count() * windows_; }
  [[nodiscard]] std::int64_t task_size() const { return 2 * batch_.transform.complex_length(); }
  [[nodiscard]] std::int64_t scratch_size(int threads) const { return staged_size_ + first_.scratch_size(threads); }
  [[nodiscard]] std::size_t footprint() const { return (back_ ? 2 : 1) * first_.footprint(); }
  void run(const Frame& frame, std::int64_t begin, std::int64_t end, Team<T> team) const;

 private:
  /// The window as contiguous elements: where they are, or else copied to `staged`.
  const T* contiguous_input(const T* line, const Stretch& read, T* staged, Team<T> team) const;
  void multiply(const T* spectrum, T* bins, Team<T> team) const;

  Batch batch_;
  int vector_bytes_;
  std::int64_t windows_;
  LineTransform<T> first_;
  std::optional<LineTransform<T>> back_;
  /// Of the copy of a window, if any needs one.
  std::int64_t staged_size_ = 0;
};

}  // namespace gnomon::fft::builtin
