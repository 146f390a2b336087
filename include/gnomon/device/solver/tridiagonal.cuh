#pragma once

#include <gnomon/device/solver/matrix.cuh>

namespace gnomon::device {

/// Overwrites `b` with the solution. Row i of the matrix is `below[i]`, `middle[i]` and `above[i]`; the first of
/// `below` and the last of `above` are not used. It does not pivot, and so is stable for a matrix that is diagonally
/// dominant or positive definite. Returns the status.
template <class T, int Order, int Count, class Team>
GNOMON_INLINE detail::IndexOf<T> solve_tridiagonal(const Vector<T, Order, Team>& below,
                                                   const Vector<T, Order, Team>& middle,
                                                   const Vector<T, Order, Team>& above,
                                                   Matrix<T, Order, Count, Team>& b) {
  using namespace detail;
  struct Row {
    T below, middle, above, right;
  };
  struct Reduced {
    T above, right;
  };
  IndexOf<T> status(0);
  auto ratios = middle.new_column();
  auto solution = middle.new_column();
  GNOMON_UNROLL_ON_GPU
  for (int j = 0; j < b.columns(); ++j) {
    // Every thread follows the recurrence, and keeps its own rows.
    const auto rows =
        share_column(b, [&](int slot) { return Row{below(slot), middle(slot), above(slot), b(slot, j)}; });
    Reduced last{};
    GNOMON_UNROLL_ON_GPU
    for (int i = 0; i < b.rows(); ++i) {
      const Row row = rows[i];
      const T left = choose(i > 0, row.below, T{});
      const T pivot = minus_product(row.middle, left, last.above);
      status = noted(status, size(pivot) == RealOf<T>(0), i + 1);
      const auto divided = Divisor<T>::of(pivot);
      last = {choose(i + 1 < b.rows(), divided(row.above), T{}), divided(minus_product(row.right, left, last.right))};
      set_row(ratios, i, last.above);
      set_row(solution, i, last.right);
    }
    const auto reduced = share_column(b, [&](int slot) { return Reduced{ratios(slot), solution(slot)}; });
    T x{};
    GNOMON_UNROLL_ON_GPU
    for (int i = b.rows() - 1; i >= 0; --i) {
      const Reduced row = reduced[i];
      x = minus_product(row.right, row.above, x);
      b(i / Team::size, j) = choose(b.row(i / Team::size) == i, x, b(i / Team::size, j));
    }
  }
  return status;
}

}  // namespace gnomon::device
