#pragma once

#include <gnomon/device/solver/triangular.cuh>

namespace gnomon::device {

/// Overwrites a positive definite matrix, of which it reads the lower triangle, with L: a = L L^H. Returns the status.
/// A subnormal pivot counts as zero.
template <class T, int Order, class Team>
GNOMON_INLINE detail::IndexOf<T> cholesky(Matrix<T, Order, Order, Team>& a) {
  using namespace detail;
  using Real = RealOf<T>;
  IndexOf<T> status(0);
  GNOMON_UNROLL_ON_GPU
  for (int k = 0; k < a.rows(); ++k) {
    const Real pivot = share_column(a, [&](int slot) { return real_part(a(slot, k)); })[k];
    status = noted(noted(status, !is_finite(pivot), not_finite), pivot < Real(least_normal<T>), k + 1);
    const Real inverse = inverse_root(pivot);
    const T root = number<T>(square_root(pivot, inverse));
    GNOMON_UNROLL_ON_GPU
    for (int slot = 0; slot < a.slots(); ++slot)
      a(slot, k) = choose(a.row(slot) > k, a(slot, k) * inverse, choose(a.row(slot) == k, root, T{}));

    const auto column = share_column(a, [&](int slot) { return a(slot, k); });
    GNOMON_UNROLL_ON_GPU
    for (int j = k + 1; j < a.rows(); ++j) {
      const T mirrored = conjugate(column[j]);
      GNOMON_UNROLL_ON_GPU
      for (int slot = j / Team::size; slot < a.slots(); ++slot)
        a(slot, j) = minus_product(a(slot, j), a(slot, k), mirrored);
    }
  }
  return status;
}

/// Overwrites `b` with the solution, given what `cholesky` left.
template <class T, int Order, int Count, class Team>
GNOMON_INLINE void cholesky_solve(const Matrix<T, Order, Order, Team>& factor, Matrix<T, Order, Count, Team>& b) {
  solve_triangular<Triangle::lower>(factor, b);
  solve_triangular<Triangle::lower, Form::adjoint>(factor, b);
}

}  // namespace gnomon::device
