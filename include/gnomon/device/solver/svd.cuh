#pragma once

// The SVD by one-sided Jacobi rotations, which make the columns orthogonal.

#include <gnomon/device/solver/neighbours.cuh>
#include <gnomon/device/solver/qr.cuh>

namespace gnomon::device {
namespace detail {

/// Makes columns i and i + 1 orthogonal and exchanges them, in `v` too. Returns whether the square of their
/// cosine was more than `allowed`.
template <class T, int Rows, int Columns, class Team>
GNOMON_INLINE auto rotate_pair(Matrix<T, Rows, Columns, Team>& a, int i, const RealOf<T>& allowed,
                               Vector<RealOf<T>, Columns>& squares, Matrix<T, Columns, Columns, Team>* v) {
  using Real = RealOf<T>;
  T overlap{};
  for_slots(a, [&](int slot) { overlap = plus_product(overlap, conjugate(a(slot, i)), a(slot, i + 1)); });
  overlap = sum_over(a.team(), overlap);
  const Real first = squares(i);
  const Real second = squares(i + 1);
  const Real joint = squared(overlap);
  // The largest element is about 1, so a shorter column than this is all rounding.
  const Real noise(epsilon<T> * epsilon<T> / 16);
  const auto turns = joint > allowed * first * second + Real(least_normal<T>) && first > noise && second > noise;

  const Real gap = Real(0.5F) * (second - first);
  const Real square = gap * gap + joint;
  const Real radius = square * inverse_root(square);
  const Real slope = choose(turns, one_over(gap + choose(gap < Real(0), -radius, radius)), Real(0));
  const Real cosine = inverse_root(Real(1) + slope * (slope * joint));
  const T sine = overlap * (slope * cosine);
  squares(i) = second + slope * joint;
  squares(i + 1) = first - slope * joint;
  const auto turn = [&](auto& matrix) {
    for_slots(matrix, [&](int slot) {
      const T one = matrix(slot, i);
      matrix(slot, i) = plus_product(matrix(slot, i + 1) * cosine, sine, one);
      matrix(slot, i + 1) = minus_product(one * cosine, conjugate(sine), matrix(slot, i + 1));
    });
  };
  turn(a);
  if (v != nullptr) turn(*v);
  return turns;
}

/// With `v`, leaves the reflections that make U in `a`, and their scalars in `taus`.
template <class T, int Rows, int Columns, class Team>
GNOMON_INLINE IndexOf<T> jacobi_svd(Matrix<T, Rows, Columns, Team>& a, Vector<RealOf<T>, Columns, Team>& values,
                                    Vector<T, Rows, Team>* taus, Matrix<T, Columns, Columns, Team>* v) {
  static_assert(Rows >= Columns, "svd takes a matrix that is not wide; transpose a wide one");
  using Real = RealOf<T>;
  using Index = IndexOf<T>;
  const int count = a.columns();
  Real largest(0);
  a.for_each([&](int, int, const T& element) { largest = greater_of(size(element), largest); });
  largest = greatest_over(a.team(), largest);
  const Real power = power_near(largest);
  const Real scale = one_over(power);
  a.for_each([&](int, int, T& element) { element = element * scale; });
  if (v != nullptr) set_identity(*v);

  Vector<Real, Columns> squares;
  Index unfinished(0);
  GNOMON_KEEP_LOOP
  for (int sweep = 0; sweep < 60; ++sweep) {
    GNOMON_UNROLL_ON_GPU
    for (int j = 0; j < count; ++j) {
      Real total(0);
      for_slots(a, [&](int slot) { total = total + squared(a(slot, j)); });
      squares(j) = sum_over(a.team(), total);
    }
    // Where many elements are equal, the roundings of a sum all fall one way, and no rotation gets under them.
    const Real allowed(
        epsilon<T> * epsilon<T> *
        static_cast<PartOf<T>>(smaller(4 << smaller(larger(sweep - 10, 0), 20), 4 * a.rows() * a.rows())));
    unfinished = Index(0);
    sweep_neighbours(count, [&](int i) {
      unfinished = choose(rotate_pair(a, i, allowed, squares, v), Index(not_converged), unfinished);
    });
    if (!a.team().any(unfinished != Index(0))) break;
  }

  GNOMON_UNROLL_ON_GPU
  for (int j = 0; j < count; ++j) squares(j) = -squares(j);
  sort_columns(squares, count, v != nullptr ? &a : nullptr, v);
  GNOMON_UNROLL_ON_GPU
  for (int j = 0; j < count; ++j) set_row(values, j, -squares(j));
  for_slots(values, [&](int slot) {
    const Real square = values(slot);
    values(slot) = choose(square < Real(least_normal<T>), Real(0), square_root(square, inverse_root(square)) * power);
  });
  if (v != nullptr) {
    // Dividing each column by its norm would give no U for a matrix of deficient rank.
    *taus = qr(a);
    const auto pivots = diagonal(a);
    const auto shared = share_column(pivots, [&](int slot) { return real_part(pivots(slot)); });
    GNOMON_UNROLL_ON_GPU
    for (int j = 0; j < count; ++j) {
      const auto is_negative = shared[j] < Real(0);
      for_slots(*v, [&](int slot) { (*v)(slot, j) = choose(is_negative, -(*v)(slot, j), (*v)(slot, j)); });
    }
  }
  return choose(is_finite(largest), unfinished, Index(not_finite));
}

}  // namespace detail

/// The singular values, in descending order, of a matrix that is not wide. `a` is destroyed. Returns the status.
template <class T, int Rows, int Columns, class Team>
GNOMON_INLINE detail::IndexOf<T> svd(Matrix<T, Rows, Columns, Team>& a,
                                     Vector<detail::RealOf<T>, Columns, Team>& values) {
  return detail::jacobi_svd<T, Rows, Columns, Team>(a, values, nullptr, nullptr);
}

/// The same, with a = U diag(values) V^H. `u` may have as many columns as `a`, or more.
template <class T, int Rows, int Columns, int Width, class Team>
GNOMON_INLINE detail::IndexOf<T> svd(Matrix<T, Rows, Columns, Team>& a,
                                     Vector<detail::RealOf<T>, Columns, Team>& values, Matrix<T, Rows, Width, Team>& u,
                                     Matrix<T, Columns, Columns, Team>& v) {
  auto taus = a.new_column();
  const auto status = detail::jacobi_svd(a, values, &taus, &v);
  set_identity(u);
  qr_multiply(a, taus, u);
  return status;
}

}  // namespace gnomon::device
