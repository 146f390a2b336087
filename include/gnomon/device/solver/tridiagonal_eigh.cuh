#pragma once

// Eigenproblems of real symmetric tridiagonal matrices, by shifted QR steps.

#include <gnomon/device/solver/neighbours.cuh>

namespace gnomon::device {
namespace detail {

/// Wilkinson's: the eigenvalue of the 2 x 2 block that ends at row `last` which is nearer to its corner.
template <class Real, int Order, class Team>
GNOMON_INLINE Real shift_for(const Vector<Real, Order, Team>& middle, const Vector<Real, Order, Team>& beside,
                             const IndexOf<Real>& last) {
  using Index = IndexOf<Real>;
  const Index before = choose(last > Index(0), last - Index(1), last);
  const Real coupling = share_column(beside).pick(before);
  const auto diagonal = share_column(middle);
  const Real corner = diagonal.pick(last);
  const Real gap = Real(0.5F) * (diagonal.pick(before) - corner);
  const Real square = gap * gap + coupling * coupling;
  const Real radius = square * inverse_root(square);
  return choose(last > Index(0), corner - coupling * coupling * one_over(gap + choose(gap < Real(0), -radius, radius)),
                corner);
}

/// One shifted QR step on the rows up to `last`.
/// Rotations past a zero beside the diagonal are the identity, so a matrix that has split needs no care.
template <class T, int Order, class Team>
GNOMON_INLINE void qr_step(Vector<RealOf<T>, Order, Team>& middle, Vector<RealOf<T>, Order, Team>& beside,
                           const IndexOf<T>& last, Matrix<T, Order, Order, Team>* vectors) {
  using Real = RealOf<T>;
  // Between two branches the compiler overlaps one rotation with the next.
  constexpr int rotations_a_branch = Team::sizes_at_run_time ? 1 : 4;
  const Real shift = shift_for(middle, beside, last);
  const auto rows = share_column(middle, [&](int slot) { return Pair<Real>{middle(slot) - shift, beside(slot)}; });
  Pair<Real> row = rows[0];
  Real pivot = row.first;
  Real cosine(1);
  Real sine(0);
  GNOMON_UNROLL_ON_GPU
  for (int i = 0; i < middle.rows(); ++i) {
    const bool is_last = i + 1 == middle.rows();
    const Pair<Real> next = is_last ? Pair<Real>{} : rows[i + 1];
    const Real below = is_last ? Real(0) : row.second;
    const auto is_split = below == Real(0);
    const Real inverse = inverse_root(pivot * pivot + below * below);
    const Real earlier_cosine = cosine;
    const Real earlier_sine = sine;
    cosine = choose(is_split, Real(1), pivot * inverse);
    sine = choose(is_split, Real(0), below * inverse);
    if (i > 0) set_row(beside, i - 1, earlier_sine * (cosine * pivot + sine * below));
    const Real right = earlier_cosine * below;
    const Real turned = earlier_cosine * pivot + sine * (cosine * right + sine * next.first) + shift;
    // A row on its own is spared the rounding of the shift.
    set_row(middle, i, choose(is_split && earlier_sine == Real(0), middle(i / Team::size), turned));
    pivot = cosine * next.first - sine * right;
    row = next;
    if (is_last) break;
    if (vectors != nullptr) {
      for_slots(middle, [&](int slot) {
        const T one = (*vectors)(slot, i);
        const T other = (*vectors)(slot, i + 1);
        (*vectors)(slot, i) = one * cosine + other * sine;
        (*vectors)(slot, i + 1) = other * cosine - one * sine;
      });
    }
    if ((i + 1) % rotations_a_branch == 0 && !middle.team().any(IndexOf<T>(i) < last)) break;
  }
}

template <class T, int Order, class Team>
GNOMON_INLINE void sort_ascending(Vector<RealOf<T>, Order, Team>& values, Matrix<T, Order, Order, Team>* vectors) {
  const int order = values.rows();
  Vector<RealOf<T>, Order> all;
  const auto shared = share_column(values);
  GNOMON_UNROLL_ON_GPU
  for (int i = 0; i < order; ++i) all(i) = shared[i];
  sort_columns(all, order, vectors);
  GNOMON_UNROLL_ON_GPU
  for (int i = 0; i < order; ++i) set_row(values, i, all(i));
}

template <class T, int Order, class Team>
GNOMON_INLINE IndexOf<T> diagonalize(Vector<RealOf<T>, Order, Team>& middle, Vector<RealOf<T>, Order, Team>& beside,
                                     Matrix<T, Order, Order, Team>* vectors) {
  using Real = RealOf<T>;
  using Index = IndexOf<T>;
  const Team& team = middle.team();
  const int order = middle.rows();
  set_row(beside, order - 1, Real(0));
  Real largest(0);
  for_slots(middle, [&](int slot) {
    largest = greater_of(greater_of(absolute(middle(slot)), absolute(beside(slot))), largest);
  });
  largest = greatest_over(team, largest);
  const Real power = power_near(largest);
  const Real scale = one_over(power);
  for_slots(middle, [&](int slot) {
    middle(slot) = middle(slot) * scale;
    beside(slot) = beside(slot) * scale;
  });

  // A smaller coupling could lie between two neighbouring shifts. Nothing exceeds a NaN, so that ends the loop at once.
  const Real negligible = Real(2 * epsilon<T>) * (largest * scale);
  Index last(0);
  GNOMON_KEEP_LOOP
  for (int steps_left = 30 * order;; --steps_left) {
    last = Index(0);
    for_slots(beside, [&](int slot) {
      const auto counts = absolute(beside(slot)) > negligible;
      beside(slot) = choose(counts, beside(slot), Real(0));
      last = choose(counts, Index(beside.row(slot) + 1), last);
    });
    if constexpr (Team::size > 1) last = static_cast<int>(team.largest(last));
    if (steps_left == 0 || !team.any(last > Index(0))) break;
    qr_step(middle, beside, last, vectors);
  }
  for_slots(middle, [&](int slot) { middle(slot) = middle(slot) * power; });
  sort_ascending(middle, vectors);
  return noted(noted(Index(0), !is_finite(largest), not_finite), last > Index(0), not_converged);
}

}  // namespace detail

/// Overwrites `middle`, the diagonal of a real symmetric tridiagonal matrix, with its eigenvalues in ascending order.
/// `beside[i]` joins rows i and i + 1, and is destroyed. Returns the status.
template <class Real, int Order, class Team>
GNOMON_INLINE detail::IndexOf<Real> tridiagonal_eigh(Vector<Real, Order, Team>& middle,
                                                     Vector<Real, Order, Team>& beside) {
  return detail::diagonalize<Real, Order, Team>(middle, beside, nullptr);
}

/// The same, and multiplies `vectors` by the eigenvectors: the identity gives those.
template <class T, int Order, class Team>
GNOMON_INLINE detail::IndexOf<T> tridiagonal_eigh(Vector<detail::RealOf<T>, Order, Team>& middle,
                                                  Vector<detail::RealOf<T>, Order, Team>& beside,
                                                  Matrix<T, Order, Order, Team>& vectors) {
  return detail::diagonalize(middle, beside, &vectors);
}

}  // namespace gnomon::device
