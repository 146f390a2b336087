#pragma once

// Exact similarities that prepare a general matrix for its eigenproblem. Each also multiplies `z` from the right.

#include <gnomon/device/solver/crew.cuh>

namespace gnomon::device::detail {

/// Moves rows, and then columns, that have nothing off the diagonal to the ends, where their eigenvalues stay exact.
/// Returns the first of the others and their end.
template <class Crew, class T>
GNOMON_INLINE Pair<int> isolate(const Crew& crew, const MatrixIn<T>& a, const MatrixIn<T>& z) {
  int first = 0;
  int end = a.rows;
  for (int side = 0; side < 2; ++side) {
    const MatrixIn<T> lines = side == 0 ? a : a.transposed();
    const auto is_alone = [&](int i) {
      int j = first;
      while (j < end && (j == i || size(lines(i, j)) == 0)) ++j;
      return j == end;
    };
    for (int found = 0; (found = last_where(crew, first, end, is_alone)) >= first;) {
      const int place = side == 0 ? --end : first++;
      const auto exchange_columns = [&](const MatrixIn<T>& of) {
        spread(crew, 0, of.rows, [&](int i) { swap_if(true, of(i, found), of(i, place)); });
        crew.wait();
      };
      exchange_columns(a);
      exchange_columns(a.transposed());
      exchange_columns(z);
    }
  }
  return {first, end};
}

/// Scales by powers of two until each row is about as large as its column. The diagonal counts, which keeps a matrix
/// that is nearly triangular from being scaled at the cost of its eigenvectors. `scales` has room for a column.
template <class Crew, class T>
GNOMON_INLINE void balance(const Crew& crew, const MatrixIn<T>& a, const MatrixIn<T>& z, RealOf<T>* scales) {
  using Real = RealOf<T>;
  constexpr Real least = least_normal<T> / epsilon<T>;
  spread(crew, 0, a.rows, [&](int i) { scales[i] = 1; });
  crew.wait();
  const Pair<int> rest = isolate(crew, a, z);
  for (int sweep = 0, changes = 1; sweep < 100 && changes > 0; ++sweep) {
    changes = 0;
    for (int k = rest.first; k < rest.second; ++k) {
      const Real before = scales[k];
      Real column = sum_of(crew, 0, a.rows, [&](int i) { return size(a(i, k)); });
      Real row = sum_of(crew, 0, a.rows, [&](int j) { return size(a(k, j)); });
      const Real both = column + row;
      Real factor = 1;
      for (; 2 * column < row && greater_of(before, Real(1)) * factor < 1 / least; factor *= 2) column *= 2, row /= 2;
      for (; 2 * row < column && factor > least && before * factor > least; factor /= 2) column /= 2, row *= 2;
      if (column + row >= Real(0.95) * both) continue;
      ++changes;
      spread(crew, 0, a.rows, [&](int i) {
        if (i < z.rows) z(i, k) = z(i, k) * factor;
        if (i == k) {
          scales[k] = before * factor;
        } else {
          a(i, k) = a(i, k) * factor;
          a(k, i) = a(k, i) / factor;
        }
      });
      crew.wait();
    }
  }
}

}  // namespace gnomon::device::detail
