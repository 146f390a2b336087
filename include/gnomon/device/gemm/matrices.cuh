#pragma once

// The two kinds of matrix that a product's functions take. Both lie in lines, which are rows or columns, and `leading`
// counts the elements from one line to the next.

#include <gnomon/device/order.cuh>
#include <gnomon/device/stop.cuh>

namespace gnomon::device {

/// For a Tile whose `leading` is given to its constructor.
inline constexpr int dynamic_leading = 0;

/// Padding that aligns each line to 16 bytes, and puts neighbouring lines in different banks of shared memory.
GNOMON_HOST_DEVICE constexpr int suggested_leading(int line_length, int element_bytes) {
  const int unit = element_bytes == 8 ? 4 : 16 / element_bytes;
  return (detail::divide_up(line_length, unit) | 1) * unit;
}

namespace detail {

template <class T, int Lines, int Leading>
struct TileSize {
  /// A multiple of 16, so that tiles can follow one another.
  static constexpr int bytes = divide_up(Lines * Leading * int{sizeof(T)}, 16) * 16;
};
template <class T, int Lines>
struct TileSize<T, Lines, dynamic_leading> {};

}  // namespace detail

/// A matrix in shared memory, whose first element is aligned to `Alignment` bytes.
template <class T, int Rows, int Columns, Order Lines = Order::row_major,
          int Leading = suggested_leading(Lines == Order::row_major ? Columns : Rows, sizeof(T)), int Alignment = 16>
class Tile : public detail::TileSize<T, Lines == Order::row_major ? Rows : Columns, Leading> {
 public:
  using value_type = T;
  static constexpr Order order = Lines;
  static constexpr int rows = Rows;
  static constexpr int columns = Columns;
  static constexpr int lines = Lines == Order::row_major ? Rows : Columns;
  static constexpr int line_length = Lines == Order::row_major ? Columns : Rows;
  static_assert(Leading == dynamic_leading || Leading >= line_length, "a tile's Leading is at least a line's length");

  GNOMON_INLINE explicit Tile(void* shared) : data_(static_cast<T*>(shared)), leading_(Leading) {
    static_assert(Leading != dynamic_leading, "this tile needs its leading dimension too");
    check();
  }
  GNOMON_INLINE Tile(void* shared, int leading) : data_(static_cast<T*>(shared)), leading_(leading) {
    static_assert(Leading == dynamic_leading, "this tile's leading dimension is in its type");
    check();
  }

  [[nodiscard]] GNOMON_INLINE T* data() const { return data_; }
  [[nodiscard]] GNOMON_INLINE int leading() const { return Leading == dynamic_leading ? leading_ : Leading; }
  GNOMON_INLINE T& operator()(int row, int column) const {
    return data_[Lines == Order::row_major ? row * leading() + column : column * leading() + row];
  }

  /// Whether every line is.
  static GNOMON_HOST_DEVICE constexpr bool is_aligned_to(int size) {
    return Leading != dynamic_leading && Alignment % size == 0 && Leading * sizeof(T) % size == 0;
  }

 private:
  GNOMON_INLINE void check() const {
#if defined(__CUDA_ARCH__)
    detail::stop_unless(__isShared(data_), "a tile lies in shared memory");
#endif
    detail::stop_unless(leading() >= line_length, "the leading dimension of a tile is at least the length of a line");
  }

  T* data_;
  int leading_;
};

/// A matrix anywhere in memory. Past its edges, a product's functions read zeros and write nothing.
template <class T, Order Lines = Order::row_major>
struct MatrixView {
  using value_type = T;
  static constexpr Order order = Lines;

  T* data;
  int rows;
  int columns;
  long long leading = Lines == Order::row_major ? columns : rows;

  GNOMON_INLINE T& operator()(int row, int column) const {
    return data[Lines == Order::row_major ? row * leading + column : column * leading + row];
  }

  /// The part below and to the right of an element, with it.
  [[nodiscard]] GNOMON_INLINE MatrixView from(int row, int column) const {
    return {&(*this)(row, column), rows - row, columns - column, leading};
  }

  [[nodiscard]] GNOMON_INLINE bool is_aligned_to(int size) const {
    return (reinterpret_cast<unsigned long long>(data) | leading * sizeof(T)) % size == 0;
  }
};

template <class T>
GNOMON_INLINE MatrixView<T> row_major(T* data, int rows, int columns) {
  return {data, rows, columns};
}
template <class T>
GNOMON_INLINE MatrixView<T, Order::column_major> column_major(T* data, int rows, int columns) {
  return {data, rows, columns};
}

namespace detail {

template <class T>
struct WithoutConst {
  using type = T;
};
template <class T>
struct WithoutConst<const T> {
  using type = T;
};
template <class AnyMatrix>
using ElementOf = typename WithoutConst<typename AnyMatrix::value_type>::type;

template <class T>
inline constexpr bool is_reference = false;
template <class T>
inline constexpr bool is_reference<T&> = true;

template <class AnyMatrix>
inline constexpr bool is_tile = true;
template <class T, Order Lines>
inline constexpr bool is_tile<MatrixView<T, Lines>> = false;

template <class AnyMatrix>
GNOMON_INLINE bool contains(const AnyMatrix& matrix, int row, int column) {
  return row < matrix.rows && column < matrix.columns;
}

/// Neighbours that one instruction loads or stores.
template <class T, int Count>
struct alignas(Count * sizeof(T) < 16 ? Count * sizeof(T) : 16) Neighbours {
  T items[Count];
};

}  // namespace detail
}  // namespace gnomon::device
