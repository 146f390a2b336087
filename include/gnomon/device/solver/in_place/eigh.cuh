#pragma once

#include <gnomon/device/solver/in_place/qr.cuh>
#include <gnomon/device/solver/in_place/tridiagonal_eigh.cuh>

namespace gnomon::device::in_place {

/// a = H^H a H on the lower triangle, for the reflection in the first column of `v`. `w` is a column of workspace.
template <class Team, class T>
GNOMON_INLINE void reflect_both_sides(const Team& team, const View<T>& v, const T& tau, const View<T>& a, T* w) {
  using namespace detail;
  const int order = a.rows();
  team.spread(0, order, [&](int i) {
    T sum{};
    for (int j = 0; j < order; ++j) {
      const T stored = a(larger(i, j), smaller(i, j));
      const T element = j == i ? number<T>(real_part(stored)) : j < i ? stored : conjugate(stored);
      sum = plus_product(sum, element, reflector_at(v, j));
    }
    w[i] = tau * sum;
  });
  team.wait();
  const auto overlap = team.sum(0, order, [&](int i) { return real_part(tau * conjugate(w[i]) * reflector_at(v, i)); });
  team.wait();
  team.spread(0, order, [&](int i) { w[i] = w[i] - reflector_at(v, i) * (overlap / 2); });
  team.wait();
  a.for_each_lower(team, [&](int i, int j) {
    const T once = minus_product(a(i, j), reflector_at(v, i), conjugate(w[j]));
    a.set(i, j, minus_product(once, w[i], conjugate(reflector_at(v, j))));
  });
}

/// The eigenvalues, in ascending order, of the Hermitian matrix in a triangle of `stored`. The eigenvectors overwrite
/// all of it; without them the triangle is destroyed. `workspace` holds three columns. Returns as tridiagonal_eigh
/// does.
template <class Team, class T>
GNOMON_INLINE int eigh(const Team& team, const View<T>& stored, Triangle which, bool with_vectors,
                       detail::RealOf<T>* values, T* workspace) {
  const int order = stored.rows();
  const View<T> given = which == Triangle::lower ? stored : stored.adjoint();
  const View<T> a = with_vectors ? stored : given;
  if (with_vectors && which == Triangle::upper) a.for_each_lower(team, [&](int i, int j) { a.set(i, j, given(i, j)); });

  T* const beside = workspace;
  T* const taus = workspace + order;
  for (int k = 0; k + 1 < order; ++k) {
    const T tau = make_reflector(team, a.from(k + 1, k));
    if (team.leads()) {
      taus[k] = tau;
      beside[k] = a(k + 1, k);
    }
    reflect_both_sides(team, a.from(k + 1, k), tau, a.from(k + 1, k + 1), workspace + 2 * order);
  }
  team.spread(0, order, [&](int i) { values[i] = detail::real_part(a(i, i)); });
  team.wait();

  if (with_vectors) {
    // A column to the right, the reflections lie as those of a QR factorisation of all but the first row and column.
    team.spread(0, order, [&](int i) {
      for (int j = i - 1; j > 0; --j) a.set(i, j, a(i, j - 1));
      a.set(i, 0, detail::number<T>(i == 0 ? 1 : 0));
      if (i > 0) a.set(0, i, T{});
    });
    team.wait();
    form_q(team, a.from(1, 1), taus, order - 1);
  }
  return tridiagonal_eigh(team, values, beside, a.rows(0, with_vectors ? order : 0));
}

}  // namespace gnomon::device::in_place
