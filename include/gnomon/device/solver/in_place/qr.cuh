#pragma once

// Householder reflections, stored as LAPACK's geqrf stores them. On the adjoint of a matrix they are gelqf's.

#include <gnomon/device/solver/in_place/linear.cuh>
#include <gnomon/device/solver/qr.cuh>

namespace gnomon::device::in_place {

/// Makes the reflector for the first column of `a`, leaves what is left and v there, and returns tau.
template <class Team, class T>
GNOMON_INLINE T make_reflector(const Team& team, const View<T>& a) {
  using namespace detail;
  const RealOf<T> power = power_near(team.greatest(0, a.rows(), [&](int i) { return size(a(i, 0)); }));
  const RealOf<T> scale = one_over(power);
  const Reflector<T> found(a(0, 0) * scale, team.sum(1, a.rows(), [&](int i) { return squared(a(i, 0) * scale); }));
  team.wait();
  team.spread(0, a.rows(),
              [&](int i) { a.set(i, 0, i == 0 ? number<T>(found.left * power) : a(i, 0) * scale * found.factor); });
  team.wait();
  return found.tau;
}

/// Element i of the v in the first column of `a`.
template <class T>
GNOMON_INLINE T reflector_at(const View<T>& a, int i) {
  return i == 0 ? detail::number<T>(1) : a(i, 0);
}

/// b = (I - tau v v^H) b, for the v in the first column of `a`.
template <class Team, class T>
GNOMON_INLINE void reflect(const Team& team, const View<T>& a, const T& tau, const View<T>& b) {
  using namespace detail;
  team.spread_over_groups(0, b.columns(), [&](int j) {
    const T along = tau * team.sum(0, b.rows(), [&](int i) { return conjugate(reflector_at(a, i)) * b(i, j); });
    team.spread_over_lanes(0, b.rows(), [&](int i) { b.set(i, j, minus_product(b(i, j), reflector_at(a, i), along)); });
  });
  team.wait();
}

template <class Team, class T>
GNOMON_INLINE void qr(const Team& team, const View<T>& a, T* taus) {
  for (int k = 0; k < detail::smaller(a.rows(), a.columns()); ++k) {
    const T tau = make_reflector(team, a.from(k, k));
    if (team.leads()) taus[k] = tau;
    reflect(team, a.from(k, k), detail::conjugate(tau), a.from(k, k + 1));
  }
}

/// b = Q b, with Q in the form `how`, for the reflections in all the columns of `factors`.
template <class Team, class T>
GNOMON_INLINE void qr_multiply(const Team& team, const View<T>& factors, const T* taus, Form how, const View<T>& b) {
  const int count = factors.columns();
  for (int step = 0; step < count; ++step) {
    const int k = how == Form::plain ? count - 1 - step : step;
    const T tau = how == Form::plain ? taus[k] : detail::conjugate(taus[k]);
    reflect(team, factors.from(k, k), tau, b.conjugated(how == Form::transposed).from(k, 0));
  }
}

/// The same for the Q of an LQ factorisation, which is the adjoint of that one.
template <class Team, class T>
GNOMON_INLINE void lq_multiply(const Team& team, const View<T>& factors, const T* taus, Form how, const View<T>& b) {
  qr_multiply(team, factors.adjoint(), taus, how == Form::plain ? Form::adjoint : Form::plain,
              b.conjugated(how == Form::transposed));
}

/// Overwrites `a`, which is not wide, with the leading columns of the Q of its first `count` reflections.
template <class Team, class T>
GNOMON_INLINE void form_q(const Team& team, const View<T>& a, const T* taus, int count) {
  for (int k = a.columns() - 1; k >= 0; --k) {
    const T tau = k < count ? taus[k] : T{};
    if (k < count) reflect(team, a.from(k, k), tau, a.from(k, k + 1));
    team.spread(0, a.rows(), [&](int i) {
      a.set(i, k, i == k ? detail::number<T>(1) - tau : i < k || k >= count ? T{} : -tau * a(i, k));
    });
    team.wait();
  }
}

/// As LAPACK's gels. `b` has as many rows as the longer side of `a`.
template <class Team, class T>
GNOMON_INLINE void least_squares(const Team& team, const View<T>& a, T* taus, Form how, const View<T>& stored) {
  const bool is_tall = a.rows() >= a.columns();
  const View<T> tall = is_tall ? a : a.adjoint();
  const View<T> b = stored.conjugated(how == Form::transposed);
  const View<T> head = b.rows(0, tall.columns());
  qr(team, tall, taus);
  if (is_tall == (how == Form::plain)) {
    qr_multiply(team, tall, taus, Form::adjoint, b);
    solve_triangular(team, tall, Triangle::upper, Form::plain, Diagonal::stored, head);
  } else {
    solve_triangular(team, tall, Triangle::upper, Form::adjoint, Diagonal::stored, head);
    const View<T> tail = b.from(tall.columns(), 0);
    tail.for_each(team, [&](int i, int j) { tail.set(i, j, T{}); });
    qr_multiply(team, tall, taus, Form::plain, b);
  }
}

}  // namespace gnomon::device::in_place
