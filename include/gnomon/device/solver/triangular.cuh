#pragma once

#include <gnomon/device/solver/matrix.cuh>

namespace gnomon::device {

enum class Triangle : unsigned char { lower, upper };

/// A unit diagonal is not read.
enum class Diagonal : unsigned char { stored, unit };

/// The number, from 1, of the first zero on the diagonal, or zero.
template <class T, int Rows, int Columns, class Team>
GNOMON_INLINE detail::IndexOf<T> first_zero_on_diagonal(const Matrix<T, Rows, Columns, Team>& a) {
  using namespace detail;
  using Index = IndexOf<T>;
  const auto pivots = diagonal(a);
  Index first(0);
  for_rows(a, 0, smaller(a.rows(), a.columns()),
           [&](int slot) { first = noted(first, size(pivots(slot)) == RealOf<T>(0), a.row(slot) + 1); });
  return a.team().reduce(first, [](const Index& one, const Index& other) {
    return choose(one == Index(0) || (other != Index(0) && other < one), other, one);
  });
}

/// Overwrites `b` with the solution for a triangle of `a`. Of a tall `a` and its `b`, the leading rows take part.
template <Triangle Which, Form How = Form::plain, Diagonal Kind = Diagonal::stored, class T, int Rows, int Columns,
          int Count, class Team>
GNOMON_INLINE void solve_triangular(const Matrix<T, Rows, Columns, Team>& a, Matrix<T, Rows, Count, Team>& b) {
  using namespace detail;
  constexpr bool lower = Which == Triangle::lower;
  constexpr bool divides = Kind == Diagonal::stored;
  const int order = smaller(a.rows(), a.columns());
  auto divisors = a.template new_column<Divisor<T>>();
  if constexpr (divides) {
    const auto pivots = diagonal(a);
    for_rows(a, 0, order,
             [&](int slot) { divisors(slot) = Divisor<T>::of(conjugate < How == Form::adjoint > (pivots(slot))); });
  }
  const auto divided = [&](int slot, const T& value) { return divides ? divisors(slot)(value) : value; };

  GNOMON_UNROLL_ON_GPU
  for (int step = 0; step < order; ++step) {
    const int k = lower == (How == Form::plain) ? step : order - 1 - step;
    const int home = k / Team::size;
    const int first = lower ? k + 1 : 0;
    const int end = lower ? order : k;
    if constexpr (How == Form::plain) {
      const auto solved =
          share_row(a.team(), k % Team::size, 0, b.columns(), [&](int j) { return divided(home, b(home, j)); });
      GNOMON_UNROLL_ON_GPU
      for (int j = 0; j < b.columns(); ++j) {
        const T x = solved(j);
        for_rows(a, first, end, [&](int slot) { b(slot, j) = minus_product(b(slot, j), a(slot, k), x); });
        b(home, j) = choose(a.row(home) == k, x, b(home, j));
      }
    } else {
      GNOMON_UNROLL_ON_GPU
      for (int j = 0; j < b.columns(); ++j) {
        T known{};
        for_rows(a, first, end, [&](int slot) {
          known = plus_product(known, conjugate < How == Form::adjoint > (a(slot, k)), b(slot, j));
        });
        b(home, j) = choose(a.row(home) == k, divided(home, b(home, j) - sum_over(a.team(), known)), b(home, j));
      }
    }
  }
}

/// b = t b, for a triangle t of `a`.
template <Triangle Which, class T, int Order, int Count, class Team>
GNOMON_INLINE void multiply_triangular(const Matrix<T, Order, Order, Team>& a, Matrix<T, Order, Count, Team>& b) {
  using namespace detail;
  constexpr bool lower = Which == Triangle::lower;
  GNOMON_UNROLL_ON_GPU
  for (int step = 0; step < a.rows(); ++step) {
    const int k = lower ? a.rows() - 1 - step : step;
    const auto row = share_row(a.team(), k % Team::size, 0, b.columns(), [&](int j) { return b(k / Team::size, j); });
    GNOMON_UNROLL_ON_GPU
    for (int j = 0; j < b.columns(); ++j) {
      const T x = row(j);
      for_rows(a, lower ? k : 0, lower ? a.rows() : k + 1,
               [&](int slot) { b(slot, j) = plus_product(choose(a.row(slot) == k, T{}, b(slot, j)), a(slot, k), x); });
    }
  }
}

}  // namespace gnomon::device
