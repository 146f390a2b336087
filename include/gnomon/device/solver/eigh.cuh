#pragma once

// Hermitian eigenproblems: reflections to a real tridiagonal matrix, and then its eigenproblem.

#include <gnomon/device/solver/qr.cuh>
#include <gnomon/device/solver/tridiagonal_eigh.cuh>

namespace gnomon::device {
namespace detail {

/// a v, from a slot on, for a v that begins at row `first`.
template <class T, int Order, class Team>
GNOMON_INLINE Vector<T, Order, Team> times_reflector(const Matrix<T, Order, Order, Team>& a, int first_slot,
                                                     const Vector<T, Order, Team>& v, int first) {
  auto product = a.new_column();
  const auto shared = share_column(v);
  GNOMON_UNROLL_ON_GPU
  for (int j = first; j < a.columns(); ++j) {
    const T element = shared[j];
    GNOMON_UNROLL_ON_GPU
    for (int slot = first_slot; slot < a.slots(); ++slot)
      product(slot) = plus_product(product(slot), a(slot, j), element);
  }
  return product;
}

/// Leaves the tridiagonal Q^H a Q in `middle` and `beside`, and the reflections that make Q in `a`. Returns their
/// scalars.
template <class T, int Order, class Team>
GNOMON_INLINE Vector<T, Order, Team> tridiagonalize(Matrix<T, Order, Order, Team>& a,
                                                    Vector<RealOf<T>, Order, Team>& middle,
                                                    Vector<RealOf<T>, Order, Team>& beside) {
  using Real = RealOf<T>;
  const int order = a.rows();
  auto taus = a.new_column();
  GNOMON_UNROLL_ON_GPU
  for (int k = 0; k + 1 < order; ++k) {
    const int first_slot = (k + 1) / Team::size;
    const T tau = make_reflector(a, k, k + 1);
    set_row(taus, k, tau);
    set_row(middle, k, real_part(a(k / Team::size, k)));
    set_row(beside, k, share_column(a, [&](int slot) { return real_part(a(slot, k)); })[k + 1]);
    const auto v = reflector_in(a, k, k + 1);
    auto w = times_reflector(a, first_slot, v, k + 1);
    Real overlap(0);
    for_slots(a, [&](int slot) {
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
    }
  }
  set_row(middle, order - 1, real_part(a((order - 1) / Team::size, order - 1)));
  return taus;
}

/// The Q of what tridiagonalize left. Made on the way, it would need registers while all of `a` still does.
template <class T, int Order, class Team>
GNOMON_INLINE void multiply_out(const Matrix<T, Order, Order, Team>& a, const Vector<T, Order, Team>& taus,
                                Matrix<T, Order, Order, Team>& q) {
  set_identity(q);
  GNOMON_UNROLL_ON_GPU
  for (int k = 0; k + 1 < a.rows(); ++k) {
    const auto v = reflector_in(a, k, k + 1);
    const T tau = share_column(taus)[k];
    auto along = times_reflector(q, 0, v, k + 1);
    for_slots(q, [&](int slot) { along(slot) = along(slot) * tau; });
    const auto shared = share_column(v);
    GNOMON_UNROLL_ON_GPU
    for (int j = k + 1; j < q.columns(); ++j) {
      const T element = conjugate(shared[j]);
      for_slots(q, [&](int slot) { q(slot, j) = minus_product(q(slot, j), along(slot), element); });
    }
  }
}

template <class T, int Order, class Team>
GNOMON_INLINE IndexOf<T> eigensolve(Matrix<T, Order, Order, Team>& a, Vector<RealOf<T>, Order, Team>& values,
                                    Matrix<T, Order, Order, Team>* vectors) {
  auto beside = values.new_column();
  const auto taus = tridiagonalize(a, values, beside);
  if (vectors != nullptr) multiply_out(a, taus, *vectors);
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

}  // namespace gnomon::device
