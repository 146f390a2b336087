#include "fft/builtin/four_step.hpp"

#include "fft/builtin/panel.hpp"
#include "fft/builtin/roots.hpp"

namespace gnomon::fft::builtin {

template <class T>
FourStep<T>::FourStep(const LineRecipe& recipe, Direction direction, int vector_bytes)
    : vector_bytes_(vector_bytes),
      lanes_(lanes_in<T>(vector_bytes)),
      height_(recipe.height),
      width_(recipe.length / recipe.height),
      first_(height_, direction, vector_bytes),
      second_(width_, direction, vector_bytes),
      transposed_size_(scratch_piece(2 * round_up(height_, lanes_) * width_)),
      buffers_size_(RowBuffers<T>::scratch_size(std::max(first_.buffer_rows(), second_.buffer_rows()), vector_bytes)) {
  const Roots roots(recipe.length, direction);
  block_twiddles_.reserve(2 * divide_up(width_, lanes_) * height_);
  for (std::int64_t block = 0; block * lanes_ < width_; ++block) {
    for (std::int64_t k = 0; k < height_; ++k) append(block_twiddles_, roots[k * block_start(block, width_)]);
  }
  lane_twiddles_.resize(2 * height_ * lanes_);
  for (std::int64_t k = 0; k < height_; ++k) {
    for (std::int64_t lane = 0; lane < lanes_; ++lane) {
      const Roots::Exact root = roots[k * lane];
      lane_twiddles_[2 * k * lanes_ + lane] = static_cast<T>(root.re);
      lane_twiddles_[(2 * k + 1) * lanes_ + lane] = static_cast<T>(root.im);
    }
  }
}

template <class T>
std::size_t FourStep<T>::footprint() const {
  return first_.footprint() + second_.footprint() + (block_twiddles_.size() + lane_twiddles_.size()) * sizeof(T);
}

template <class T>
void FourStep<T>::twiddle_and_transpose(std::int64_t block, T* rows, T* transposed) const {
  with_simd(vector_bytes_, [&]<int Bytes> {
    using V = Vector<T, Bytes>;
    constexpr std::int64_t lanes = lanes_in<T>(Bytes);
    Row<T, Bytes>* const from = as_rows<Bytes>(rows);
    const T* const of_block = block_twiddles_.data() + 2 * block * height_;
    const T* const of_lanes = lane_twiddles_.data();
    for (std::int64_t k = 1; k < height_; ++k) {
      const Row<T, Bytes> twiddles{layout::load_unaligned<V>(of_lanes + 2 * k * lanes),
                                   layout::load_unaligned<V>(of_lanes + (2 * k + 1) * lanes)};
      from[k] = from[k] * times(twiddles, of_block + 2 * k);
    }
    // The columns that this block shares with its neighbour are the neighbour's to write.
    const std::int64_t first_column = block_start(block, width_);
    const std::int64_t shared = block * lanes - first_column;
    for (std::int64_t square = 0; square * lanes < height_; ++square) {
      const V* const source = reinterpret_cast<const V*>(from + block_start(square, height_));
      V* const to = reinterpret_cast<V*>(as_rows<Bytes>(transposed) + square * width_ + first_column);
      for (int part = 0; part < 2; ++part) {
        layout::transpose_square<V>([&](int i) { return source + 2 * i + part; },
                                    [&](int i, const V& vector) {
                                      if (i >= shared) to[2 * i + part] = vector;
                                    });
      }
    }
  });
}

template <class T>
void FourStep<T>::run(const T* input, T* output, T scale, Team<T> team) const {
  T* const transposed = team.scratch;
  const auto buffers_of = [&](int worker) {
    return RowBuffers<T>(transposed + transposed_size_ + worker * buffers_size_, buffers_size_);
  };
  // After a short line comes the next of the batch, most likely. In a long one, the next block.
  constexpr std::int64_t short_line_bytes = 256 << 10;
  const std::int64_t size = 2 * height_ * width_;
  const std::int64_t ahead = size * std::int64_t{sizeof(T)} <= short_line_bytes ? size : 2 * lanes_;

  team.share(divide_up(width_, lanes_), 2 * height_ * lanes_, [&](std::int64_t begin, std::int64_t end, int worker) {
    const RowBuffers<T> buffers = buffers_of(worker);
    const Panel columns{.stride = 2 * width_, .adjacent = true, .ahead = ahead};
    for (std::int64_t block = begin; block < end; ++block) {
      PanelMoves<T>::gather(vector_bytes_, columns, height_, input + 2 * block_start(block, width_), buffers.first);
      twiddle_and_transpose(block, first_.run(buffers.first, buffers), transposed);
    }
  });
  // Blocks that overlap go to one thread, so that no two threads write the same element.
  const std::int64_t whole_blocks = height_ / lanes_;
  team.share(whole_blocks, 2 * width_ * lanes_, [&](std::int64_t begin, std::int64_t end, int worker) {
    const Panel columns{.stride = 2 * height_, .adjacent = true, .ahead = ahead};
    if (end == whole_blocks) end = divide_up(height_, lanes_);
    for (std::int64_t block = begin; block < end; ++block) {
      const T* const rows = second_.run(transposed + 2 * block * width_ * lanes_, buffers_of(worker));
      PanelMoves<T>::scatter(vector_bytes_, columns, width_, rows, output + 2 * block_start(block, height_), scale);
    }
  });
}

template class FourStep<float>;
template class FourStep<double>;

}  // namespace gnomon::fft::builtin
