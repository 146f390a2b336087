#pragma once

#include <gnomon/fft/transform.hpp>
#include <vector>

#include "fft/builtin/rows.hpp"

namespace gnomon::fft::builtin {

/// One pass over the rows, which does `groups * repeats` transforms of length `radix`.
template <class T>
struct Stage {
  int radix = 0;
  Direction direction = Direction::forward;
  std::int64_t groups = 0;
  /// The product of the earlier radices. The transforms of a group have the same twiddles.
  std::int64_t repeats = 0;
  /// radix - 1 for each group but the first.
  std::vector<T> twiddles{};
  /// For a radix without a codelet: the powers of its forward root.
  std::vector<T> roots{};
};

/// With one group, `input` may be `output`.
template <class T>
void run_stage(int vector_bytes, const Stage<T>& stage, const T* input, T* output);

/// Transforms rows by Stockham's method, for a length with no prime factor above max_radix.
template <class T>
class Stockham {
 public:
  Stockham() = default;
  Stockham(std::int64_t length, Direction direction, int vector_bytes);

  /// Returns where the result is: in `rows` or in one of the buffers. `rows` may be one of them.
  T* run(T* rows, RowBuffers<T> buffers) const {
    for (const Stage<T>& stage : stages_) {
      T* const output = stage.groups == 1 ? rows : buffers.other_than(rows);
      run_stage(vector_bytes_, stage, rows, output);
      rows = output;
    }
    return rows;
  }

 private:
  int vector_bytes_ = 0;
  std::vector<Stage<T>> stages_;
};

}  // namespace gnomon::fft::builtin
