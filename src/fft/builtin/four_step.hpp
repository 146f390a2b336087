#pragma once

#include "fft/builtin/factoring.hpp"
#include "fft/builtin/lane_fft.hpp"
#include "fft/builtin/team.hpp"

namespace gnomon::fft::builtin {

/// The complex transform of one contiguous line, seen as a matrix: transform the columns, multiply by twiddles,
/// transpose, and transform the columns again. Neighbouring columns are the lanes, and threads share blocks of them.
template <class T>
class FourStep {
 public:
  FourStep(const LineRecipe& recipe, Direction direction, int vector_bytes);

  [[nodiscard]] std::int64_t scratch_size(int threads) const { return transposed_size_ + threads * buffers_size_; }
  [[nodiscard]] std::size_t footprint() const;
  /// `input` may be `output`.
  void run(const T* input, T* output, T scale, Team<T> team) const;

 private:
  /// The last block of an extent overlaps its neighbour, so that every block is full.
  [[nodiscard]] std::int64_t block_start(std::int64_t block, std::int64_t extent) const {
    return std::min(block * lanes_, extent - lanes_);
  }
  void twiddle_and_transpose(std::int64_t block, T* rows, T* transposed) const;

  int vector_bytes_;
  std::int64_t lanes_;
  std::int64_t height_;
  std::int64_t width_;
  LaneFft<T> first_;
  LaneFft<T> second_;
  std::int64_t transposed_size_;
  std::int64_t buffers_size_;
  /// A twiddle is the product of one for its block's first column and one for its lane, which keeps the tables small.
  std::vector<T> block_twiddles_;
  std::vector<T> lane_twiddles_;
};

}  // namespace gnomon::fft::builtin
