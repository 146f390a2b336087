#pragma once

// Hermitian eigenproblems: reflections to a real tridiagonal matrix, and shifted QR steps on that.

#include <gnomon/device/solver/lu.cuh>
#include <gnomon/device/solver/qr.cuh>

namespace gnomon::device {
namespace detail {

template <class T>
struct Pair {
  T first, second;
};

/// Leaves the tridiagonal Q^H a Q in `middle` and `beside`, and multiplies `vectors`, if there are any, by Q.
template <class T, int Order, class Team>
GNOMON_INLINE void tridiagonalize(Matrix<T, Order, Order, Team>& a, Vector<RealOf<T>, Order, Team>& middle,
                                  Vector<RealOf<T>, Order, Team>& beside, Matrix<T, Order, Order, Team>* vectors) {
  using Real = RealOf<T>;
  const int order = a.rows();
  GNOMON_UNROLL_ON_GPU
  for (int k = 0; k < order; ++k) {
    set_row(middle, k, real_part(a(k / Team::size, k)));
    if (k + 1 == order) break;
    const int first_slot = (k + 1) / Team::size;
    const T tau = make_reflector(a, k, k + 1);
    set_row(beside, k, share_column(a, [&](int slot) { return real_part(a(slot, k)); })[k + 1]);
    const auto v = reflector_in(a, k, k + 1);
    auto w = a.new_column();
    auto along = a.new_column();
    const auto shared_v = share_column(v);
    GNOMON_UNROLL_ON_GPU
    for (int j = k + 1; j < order; ++j) {
      const T element = shared_v[j];
      GNOMON_UNROLL_ON_GPU
      for (int slot = first_slot; slot < a.slots(); ++slot) w(slot) = plus_product(w(slot), a(slot, j), element);
      if (vectors != nullptr)
        for_slots(a, [&](int slot) { along(slot) = plus_product(along(slot), (*vectors)(slot, j), element); });
    }
    Real overlap(0);
    for_slots(a, [&](int slot) {
      along(slot) = along(slot) * tau;
      w(slot) = choose(a.row(slot) > k, w(slot) * tau, T{});
      overlap = overlap + real_part(tau * conjugate(w(slot)) * v(slot));
    });
    overlap = Real(0.5F) * sum_over(a.team(), overlap);
    for_slots(a, [&](int slot) { w(slot) = w(slot) - v(slot) * overlap; });

    const auto both = share_column(a, [&](int slot) { return Pair<T>{conjugate(v(slot)), conjugate(w(slot))}; });
    GNOMON_UNROLL_ON_GPU
    for (int j = k + 1; j < order; ++j) {
      const Pair<T> pair = both[j];
      GNOMON_UNROLL_ON_GPU
      for (int slot = first_slot; slot < a.slots(); ++slot)
        a(slot, j) = minus_product(minus_product(a(slot, j), v(slot), pair.second), w(slot), pair.first);
      if (vectors != nullptr)
        for_slots(a,
                  [&](int slot) { (*vectors)(slot, j) = minus_product((*vectors)(slot, j), along(slot), pair.first); });
    }
  }
}

/// One QR step on the rows up to `last`, shifted by an eigenvalue of their last 2 x 2 block.
/// Rotations past a zero beside the diagonal are the identity, so a matrix that has split needs no care.
template <class T, int Order, class Team>
GNOMON_INLINE void qr_step(Vector<RealOf<T>, Order, Team>& middle, Vector<RealOf<T>, Order, Team>& beside,
                           const IndexOf<T>& last, Matrix<T, Order, Order, Team>* vectors) {
  using Real = RealOf<T>;
  using Index = IndexOf<T>;
  const Team& team = middle.team();
  const Index before = choose(last > Index(0), last - Index(1), last);
  const Real coupling = share_column(beside).pick(before);
  const auto diagonal = share_column(middle);
  const Real corner = diagonal.pick(last);
  const Real gap = Real(0.5F) * (diagonal.pick(before) - corner);
  const Real radius = square_root(gap * gap + coupling * coupling);
  const Real shift =
      choose(last > Index(0), corner - coupling * coupling / (gap + choose(gap < Real(0), -radius, radius)), corner);

  const auto rows = share_column(middle, [&](int slot) { return Pair<Real>{middle(slot) - shift, beside(slot)}; });
  Pair<Real> row = rows[0];
  Real pivot = row.first;
  Real cosine(1);
  Real sine(0);
  GNOMON_UNROLL_ON_GPU
  for (int i = 0; i < middle.rows(); ++i) {
    const bool is_last = i + 1 == middle.rows();
    const Pair<Real> next = is_last ? Pair<Real>{} : rows[i + 1];
    const Real below = row.second;
    const auto is_split = below == Real(0);
    const Real square = pivot * pivot + below * below;
    const Real inverse = inverse_root(choose(is_split, Real(1), square));
    if (i > 0) set_row(beside, i - 1, sine * choose(is_split, pivot, square * inverse));
    const auto is_alone = is_split && sine == Real(0);
    const Real right = cosine * below;
    const Real kept = cosine * pivot;
    cosine = choose(is_split, Real(1), pivot * inverse);
    sine = below * inverse;
    pivot = cosine * next.first - sine * right;
    set_row(middle, i,
            choose(is_alone, middle(i / Team::size), kept + sine * (cosine * right + sine * next.first) + shift));
    if (is_last || !team.any(Index(i) < last)) break;
    row = next;
    if (vectors == nullptr) continue;
    for_slots(middle, [&](int slot) {
      const T one = (*vectors)(slot, i);
      const T other = (*vectors)(slot, i + 1);
      (*vectors)(slot, i) = one * cosine + other * sine;
      (*vectors)(slot, i + 1) = other * cosine - one * sine;
    });
  }
}

/// Exchanges of neighbours, so that every index is known at compile time.
template <class T, int Order, class Team>
GNOMON_INLINE void sort_ascending(Vector<RealOf<T>, Order, Team>& values, Matrix<T, Order, Order, Team>* vectors) {
  const int order = values.rows();
  Vector<RealOf<T>, Order> all;
  const auto shared = share_column(values);
  GNOMON_UNROLL_ON_GPU
  for (int i = 0; i < order; ++i) all(i) = shared[i];
  GNOMON_KEEP_LOOP
  for (int round = 0; round < divide_up(order, 2); ++round) {
    GNOMON_UNROLL_ON_GPU
    for (int step = 0; step + 1 < order; ++step) {
      const int i = step < order / 2 ? 2 * step : 2 * (step - order / 2) + 1;
      const auto is_inverted = all(i + 1) < all(i);
      if (!may_hold(is_inverted)) continue;
      swap_if(is_inverted, all(i), all(i + 1));
      if (vectors != nullptr)
        for_slots(values, [&](int slot) { swap_if(is_inverted, (*vectors)(slot, i), (*vectors)(slot, i + 1)); });
    }
  }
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
  const Real scale = Real(1) / power;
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

template <class T, int Order, class Team>
GNOMON_INLINE IndexOf<T> eigensolve(Matrix<T, Order, Order, Team>& a, Vector<RealOf<T>, Order, Team>& values,
                                    Matrix<T, Order, Order, Team>* vectors) {
  if (vectors != nullptr) vectors->for_each([](int i, int j, T& element) { element = number<T>(i == j ? 1 : 0); });
  auto beside = values.new_column();
  tridiagonalize(a, values, beside, vectors);
  return diagonalize(values, beside, vectors);
}

}  // namespace detail

/// The eigenvalues, in ascending order, of a Hermitian matrix that is given whole. `a` is destroyed. Returns the
/// status.
template <class T, int Order, class Team>
GNOMON_INLINE detail::IndexOf<T> eigh(Matrix<T, Order, Order, Team>& a,
                                      Vector<detail::RealOf<T>, Order, Team>& values) {
  return detail::eigensolve<T, Order, Team>(a, values, nullptr);
}

/// The same, with the eigenvectors as columns.
template <class T, int Order, class Team>
GNOMON_INLINE detail::IndexOf<T> eigh(Matrix<T, Order, Order, Team>& a, Vector<detail::RealOf<T>, Order, Team>& values,
                                      Matrix<T, Order, Order, Team>& vectors) {
  return detail::eigensolve(a, values, &vectors);
}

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
