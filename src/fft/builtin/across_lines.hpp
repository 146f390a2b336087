#pragma once

#include "fft/builtin/batch.hpp"
#include "fft/builtin/lane_transform.hpp"
#include "fft/builtin/panel.hpp"

namespace gnomon::fft::builtin {

/// Does a batch with a line in each lane. A task is one window of a vector's worth of lines, and takes one thread.
template <class T>
class AcrossLines {
 public:
  AcrossLines(Batch batch, int vector_bytes);

  [[nodiscard]] std::int64_t task_count() const { return groups_ * batch_.window_count(); }
  [[nodiscard]] std::int64_t task_size() const { return 2 * batch_.transform.complex_length() * lanes_; }
  [[nodiscard]] std::int64_t scratch_size(int /*threads*/) const { return buffers_size_; }
  [[nodiscard]] std::size_t footprint() const { return (back_ ? 2 : 1) * first_.footprint(); }
  void run(const Frame& frame, std::int64_t begin, std::int64_t end, Team<T> team) const;

 private:
  /// In the order of the batch's loops.
  using Panels = std::array<Panel, 3>;

  void aim(Panels& panels, std::int64_t group) const;
  void multiply(const Panel& panel, const T* spectrum, T* rows, T* spare) const;

  Batch batch_;
  int vector_bytes_;
  std::int64_t lanes_;
  std::int64_t lines_;
  std::int64_t groups_;
  LaneTransform<T> first_;
  std::optional<LaneTransform<T>> back_;
  std::int64_t buffers_size_;
};

}  // namespace gnomon::fft::builtin
