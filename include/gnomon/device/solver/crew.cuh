#pragma once

// Matrices that stay in memory, with sizes that are known only at run time, and the threads that share one.

#include <gnomon/device/solver/qr.cuh>

namespace gnomon::device {

/// A matrix in shared, global or host memory. Its strides count elements.
template <class T>
struct MatrixIn {
  T* data = nullptr;
  int rows = 0;
  int columns = 0;
  int row_stride = 0;
  int column_stride = 0;

  GNOMON_INLINE T& operator()(int i, int j = 0) const { return data[i * row_stride + j * column_stride]; }
  /// From element (i, j) to the end.
  [[nodiscard]] GNOMON_INLINE MatrixIn from(int i, int j) const {
    return {&(*this)(i, j), rows - i, columns - j, row_stride, column_stride};
  }
  [[nodiscard]] GNOMON_INLINE MatrixIn transposed() const { return {data, columns, rows, column_stride, row_stride}; }
};

/// One thread, which also works on the host; a warp; or a whole block, of whole warps. `Lanes` of them share a sum
/// along a row or a column.
template <int Size = 1, int Lanes = 1>
struct Crew {
  static_assert((Size == 1 || Size % 32 == 0) && Size % Lanes == 0, "a crew is one thread, or whole warps");
  static constexpr int size = Size;
  static constexpr int lanes = Lanes;

#if defined(__CUDA_ARCH__)
  static GNOMON_INLINE int rank() { return static_cast<int>(threadIdx.x % Size); }
  static GNOMON_INLINE void wait() {
    if constexpr (Size == 32) __syncwarp();
    if constexpr (Size > 32) __syncthreads();
  }

  /// Combines the threads' values, and gives all the same result. It also waits.
  template <class T, class Combine>
  static GNOMON_INLINE T reduce(T value, const Combine& combine) {
    if constexpr (Size > 32) {
      __shared__ T parts[Size / 32];
      return BlockTeam<Size>(threadIdx.x, parts).reduce(value, combine);
    } else if constexpr (Size == 32) {
      wait();
      return WarpTeam<>::reduce(value, combine);
    } else {
      return value;
    }
  }
#else
  static GNOMON_INLINE int rank() { return 0; }
  static GNOMON_INLINE void wait() {}
  template <class T, class Combine>
  static GNOMON_INLINE T reduce(T value, const Combine& /*combine*/) {
    return value;
  }
#endif
};

namespace detail {

// A function that takes a crew and changes a matrix waits before it returns, but for the loops that follow here.

template <class Crew, class Visit>
GNOMON_INLINE void spread(const Crew& crew, int first, int end, const Visit& visit) {
  for (int i = first + crew.rank(); i < end; i += Crew::size) visit(i);
}

/// Calls `visit(i, j)` for each element.
template <class Crew, class T, class Visit>
GNOMON_INLINE void spread(const Crew& crew, const MatrixIn<T>& a, const Visit& visit) {
  for (int j = crew.rank() / Crew::lanes; j < a.columns; j += Crew::size / Crew::lanes) {
    for (int i = crew.rank() % Crew::lanes; i < a.rows; i += Crew::lanes) visit(i, j);
  }
}

/// For each column j, sums by `total = add(total, i, j)`, and then calls `use(total, i, j)` for the first `uses` rows.
template <class Crew, class T, class Add, class Use>
GNOMON_INLINE void sum_columns(const Crew& crew, const MatrixIn<T>& a, const Add& add, int uses, const Use& use) {
  const int lane = crew.rank() % Crew::lanes;
  for (int first = 0; first < a.columns; first += Crew::size / Crew::lanes) {
    const int j = first + crew.rank() / Crew::lanes;
    T total{};
    for (int i = j < a.columns ? lane : a.rows; i < a.rows; i += Crew::lanes) total = add(total, i, j);
    if constexpr (Crew::lanes > 1) total = sum_over(WarpTeam<Crew::lanes>(0), total);
    for (int i = j < a.columns ? lane : uses; i < uses; i += Crew::lanes) use(total, i, j);
  }
}

template <class Crew, class Term>
GNOMON_INLINE auto sum_of(const Crew& crew, int first, int end, const Term& term) {
  decltype(term(0)) total{};
  spread(crew, first, end, [&](int i) { total = total + term(i); });
  return sum_over(crew, total);
}

/// The last index from `first` to before `end` for which `holds(i)`, or else `first` - 1.
template <class Crew, class Holds>
GNOMON_INLINE int last_where(const Crew& crew, int first, int end, const Holds& holds) {
  int last = first - 1;
  spread(crew, first, end, [&](int i) { last = holds(i) ? i : last; });
  return crew.reduce(last, [](int one, int other) { return larger(one, other); });
}

/// Of any real or imaginary part. It is not finite if one of them is not.
template <class T>
GNOMON_INLINE RealOf<T> largest_part(const T& x) {
  if constexpr (is_complex_number<T>) {
    return greater_of(absolute(x.re), absolute(x.im));
  } else {
    return absolute(x);
  }
}

template <class Crew, class T>
GNOMON_INLINE RealOf<T> largest_part(const Crew& crew, const MatrixIn<T>& a) {
  RealOf<T> largest(0);
  spread(crew, a, [&](int i, int j) { largest = greater_of(largest_part(a(i, j)), largest); });
  return greatest_over(crew, largest);
}

template <class Crew, class T>
GNOMON_INLINE void scale_by(const Crew& crew, const MatrixIn<T>& a, RealOf<T> factor) {
  spread(crew, a, [&](int i, int j) { a(i, j) = a(i, j) * factor; });
  crew.wait();
}

/// Zero for a subnormal number.
template <class Real>
GNOMON_INLINE Real root_of(Real x) {
  return x < least_normal<Real> ? Real(0) : square_root(x, inverse_root(x));
}

/// Overwrites the first column of `v` with the v of its reflection, whose head is 1.
template <class Crew, class T>
GNOMON_INLINE Reflector<T> make_reflector_in(const Crew& crew, const MatrixIn<T>& v) {
  using Real = RealOf<T>;
  Real largest(0);
  spread(crew, 0, v.rows, [&](int i) { largest = greater_of(size(v(i)), largest); });
  const Real power = power_near(greatest_over(crew, largest));
  const Real scale = 1 / power;
  const T head = v(0) * scale;
  Reflector<T> found(head, sum_of(crew, 1, v.rows, [&](int i) { return squared(v(i) * scale); }));
  spread(crew, 0, v.rows, [&](int i) { v(i) = i == 0 ? number<T>(1) : v(i) * scale * found.factor; });
  found.left *= power;
  crew.wait();
  return found;
}

/// a = (I - tau v v^H) a. With `Conjugates` and the transpose of a, it is a (I - tau v v^H).
template <bool Conjugates = false, class Crew, class T>
GNOMON_INLINE void reflect_in(const Crew& crew, const MatrixIn<T>& v, const T& tau, const MatrixIn<T>& a) {
  sum_columns(
      crew, a, [&](const T& total, int i, int j) { return plus_product(total, conjugate<!Conjugates>(v(i)), a(i, j)); },
      a.rows,
      [&](const T& total, int i, int j) {
        a(i, j) = minus_product(a(i, j), conjugate<Conjugates>(v(i)), tau * total);
      });
  crew.wait();
}

}  // namespace detail
}  // namespace gnomon::device
