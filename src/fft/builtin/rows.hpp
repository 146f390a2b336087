#pragma once

// The engine's working form. A *row* is one complex element of as many lines as a vector has lanes: a vector of real
// parts, then one of imaginary parts. Real lines take one vector for each element.
//
// Outside the kernels, rows and interleaved complex arrays are both plain arrays of T, and sizes count scalars.

#include <cstdint>
#include <gnomon/device/complex.cuh>

#include "core/geometry.hpp"
#include "layout/shuffle.hpp"

namespace gnomon::fft::builtin {

using device::Complex;

inline constexpr int max_lanes = 16;

template <class T>
constexpr std::int64_t lanes_in(int vector_bytes) {
  return vector_bytes / static_cast<std::int64_t>(sizeof(T));
}

/// Rounds the size of a piece of scratch so that the next piece can hold rows too.
constexpr std::int64_t scratch_piece(std::int64_t size) { return round_up(size, std::int64_t{2} * max_lanes); }

/// Two arrays of rows, between which a transform goes back and forth.
template <class T>
struct RowBuffers {
  T* first;
  T* second;

  /// Each holds `rows`. One more keeps the two from competing for the same sets of the cache.
  static std::int64_t scratch_size(std::int64_t rows, int vector_bytes) {
    return 2 * scratch_piece((rows + 1) * 2 * lanes_in<T>(vector_bytes));
  }
  RowBuffers(T* scratch, std::int64_t size) : first(scratch), second(scratch + size / 2) {}
  [[nodiscard]] T* other_than(const T* rows) const { return rows == first ? second : first; }
};

template <class T, int Bytes>
using Row = Complex<Vector<T, Bytes>>;

template <int Bytes, class T>
Row<T, Bytes>* as_rows(T* scalars) {
  return reinterpret_cast<Row<T, Bytes>*>(scalars);
}

template <int Bytes, class T>
const Row<T, Bytes>* as_rows(const T* scalars) {
  return reinterpret_cast<const Row<T, Bytes>*>(scalars);
}

/// Multiplies each lane by the one complex number at `factor`.
template <class V, class T>
Complex<V> times(const Complex<V>& row, const T* factor) {
  return {row.re * factor[0] - row.im * factor[1], row.re * factor[1] + row.im * factor[0]};
}

template <class V, class T>
Complex<V> scaled(const Complex<V>& row, T scale) {
  return {row.re * scale, row.im * scale};
}

/// The row of the complex numbers that follow each other from `memory`.
template <class V, class T>
Complex<V> load_interleaved(const T* memory) {
  const auto low = layout::load_unaligned<V>(memory);
  const auto high = layout::load_unaligned<V>(memory + layout::lane_count<V>);
  return {layout::shuffle<layout::EveryOther<0>>(low, high), layout::shuffle<layout::EveryOther<1>>(low, high)};
}

template <class V, class T>
void store_interleaved(T* memory, const Complex<V>& row) {
  constexpr int lanes = layout::lane_count<V>;
  layout::store_unaligned(memory, layout::shuffle<layout::Zipped<lanes, 0>>(row.re, row.im));
  layout::store_unaligned(memory + lanes, layout::shuffle<layout::Zipped<lanes, 1>>(row.re, row.im));
}

}  // namespace gnomon::fft::builtin
