#include "fft/builtin/lane_fft.hpp"

#include "fft/builtin/factoring.hpp"
#include "fft/builtin/products.hpp"

namespace gnomon::fft::builtin {

template <class T>
LaneFft<T>::LaneFft(std::int64_t length, Direction direction, int vector_bytes)
    : length_(length),
      padded_length_(lane_recipe(length, vector_bytes).length),
      vector_bytes_(vector_bytes),
      first_(padded_length_, padded_length_ == length ? direction : Direction::forward, vector_bytes) {
  if (padded_length_ == length) return;
  second_ = Stockham<T>(padded_length_, Direction::inverse, vector_bytes);
  tables_ = Chirp<T>(length, padded_length_, direction);
}

template <class T>
T* LaneFft<T>::run_bluestein(const T* rows, RowBuffers<T> buffers) const {
  const std::int64_t row_size = 2 * lanes_in<T>(vector_bytes_);
  T* work = buffers.first;
  Products<T>::rows_by_numbers(vector_bytes_, length_, rows, tables_.chirp.data(), 2, work);
  std::fill(work + length_ * row_size, work + padded_length_ * row_size, T{0});
  work = first_.run(work, buffers);
  Products<T>::rows_by_numbers(vector_bytes_, padded_length_, work, tables_.spectrum.data(), 2, work);
  work = second_.run(work, buffers);
  Products<T>::rows_by_numbers(vector_bytes_, length_, work, tables_.chirp.data(), 2, work);
  return work;
}

template class LaneFft<float>;
template class LaneFft<double>;

}  // namespace gnomon::fft::builtin
