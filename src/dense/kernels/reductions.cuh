#pragma once

// Hermitian eigenproblems and the SVD of a matrix in memory: reflections to a band, and then QR steps on that.
// The matrix is finite, with its largest element near 1. The results are in no order.

#include <dense/kernels/rotations.cuh>

namespace gnomon::kernels::dense {

/// Overwrites `count` reflections with their product. That in column k begins at row k + `offset`, which is 0 or 1.
template <class Crew, class T>
GNOMON_INLINE void multiply_out_in(const Crew& crew, const MatrixIn<T>& q, const T* taus, int count, int offset) {
  spread(crew, q, [&](int i, int j) {
    if (j >= count + offset) q(i, j) = number<T>(i == j ? 1 : 0);
  });
  crew.wait();
  for (int k = count - 1; k >= -offset; --k) {
    const int j = k + offset;
    if (k >= 0 && j + 1 < q.columns) reflect_in(crew, q.from(j, k), taus[k], q.from(j, j + 1));
    spread(crew, 0, q.rows,
           [&](int i) { q(i, j) = number<T>(i == j ? 1 : 0) - (k >= 0 && i >= j ? taus[k] * q(i, k) : T{}); });
    crew.wait();
  }
}

/// Leaves the eigenvalues in the band's middle, and if asked the eigenvectors in `a`. `spare` has room for two columns.
template <class Crew, class T>
GNOMON_INLINE int eigh_in(const Crew& crew, const MatrixIn<T>& a, bool vectors, const Band<RealOf<T>>& band, T* spare) {
  using Real = RealOf<T>;
  const int order = a.rows;
  T* const taus = spare;
  T* const w = spare + order;
  for (int k = 0; k + 1 < order; ++k) {
    const MatrixIn<T> v = a.from(k + 1, k);
    const MatrixIn<T> rest = a.from(k + 1, k + 1);
    const Reflector<T> found = make_reflector_in(crew, v);
    if (crew.rank() == 0) taus[k] = found.tau, band.beside[k] = found.left;
    sum_columns(
        crew, rest, [&](const T& total, int i, int j) { return plus_product(total, conjugate(rest(i, j)), v(i)); }, 1,
        [&](const T& total, int /*row*/, int j) { w[j] = total * found.tau; });
    crew.wait();
    const Real overlap = sum_of(crew, 0, v.rows, [&](int i) { return real_part(found.tau * conjugate(w[i]) * v(i)); });
    spread(crew, 0, v.rows, [&](int i) { w[i] = w[i] - v(i) * (overlap / 2); });
    crew.wait();
    spread(crew, rest, [&](int i, int j) {
      rest(i, j) = minus_product(minus_product(rest(i, j), v(i), conjugate(w[j])), w[i], conjugate(v(j)));
    });
    crew.wait();
  }
  spread(crew, 0, order, [&](int k) { band.middle[k] = real_part(a(k, k)); });
  if (crew.rank() == 0) band.beside[order - 1] = 0;
  crew.wait();
  if (vectors) multiply_out_in(crew, a, taus, order - 1, 1);
  return diagonalize_band<false>(crew, band, order, MatrixIn<T>{a.data, vectors ? order : 0, order, 1, a.column_stride},
                                 MatrixIn<T>{a.data, 0, 0, 1, a.column_stride});
}

/// For the matrix in the first `v.rows` columns of `u`, which is not wide: u diag(the band's middle) v^T, where those
/// values may be negative. Without `vectors`, `v` may have one column for all. `spare` has room for two such columns.
template <class Crew, class T>
GNOMON_INLINE int svd_in(const Crew& crew, MatrixIn<T> u, MatrixIn<T> v, bool vectors, const Band<RealOf<T>>& band,
                         T* spare) {
  const int order = v.rows;
  MatrixIn<T> a = u;
  a.columns = order;
  for (int k = 0; k < order; ++k) {
    const Reflector<T> left = make_reflector_in(crew, a.from(k, k));
    if (crew.rank() == 0) spare[k] = left.tau, band.middle[k] = left.left, band.beside[k] = 0;
    if (k + 1 == order) break;
    reflect_in(crew, a.from(k, k), conjugate(left.tau), a.from(k, k + 1));
    spread(crew, k + 1, order, [&](int j) { v(j, k) = a(k, j); });
    crew.wait();
    const Reflector<T> right = make_reflector_in(crew, v.from(k + 1, k));
    if (crew.rank() == 0) spare[order + k] = right.tau, band.beside[k] = right.left;
    reflect_in(crew, v.from(k + 1, k), conjugate(right.tau), a.from(k + 1, k + 1).transposed());
  }
  crew.wait();
  if (vectors) {
    multiply_out_in(crew, u, spare, order, 0);
    multiply_out_in(crew, v, spare + order, order - 1, 1);
  } else {
    u.rows = v.rows = 0;
  }
  return diagonalize_band<true>(crew, band, order, u, v);
}

}  // namespace gnomon::kernels::dense
