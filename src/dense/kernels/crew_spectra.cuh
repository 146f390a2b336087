#pragma once

// The jobs of a crew. The comment on each lists its results. Each returns the status.

#include <dense/kernels/crew_job.cuh>
#include <dense/kernels/reductions.cuh>
#include <gnomon/device/solver/eig.cuh>

namespace gnomon::kernels::dense {

/// (values, vectors)
template <class T, class Crew>
GNOMON_INLINE int run_crew_eig(CrewIo<T, Crew>& io) {
  const MatrixIn<T> matrix = io.take(io.rows(), io.rows());
  const MatrixIn<T> vectors = io.take(io.rows(2), io.rows(2));
  auto* const found = reinterpret_cast<Complex<RealOf<T>>*>(io.reals(0));
  io.load(matrix);
  if (const int status = device::eig(Crew{}, matrix, found, vectors, io.spare())) return status;
  io.store(1, [&](int i, int /*column*/) { return found[i]; });
  io.store(2, [&](int i, int j) { return device::eigenvector_element(vectors, found, i, j); });
  return 0;
}

/// Loads the leading columns of `to` over a power of two, which it returns. That is not finite if the matrix is not.
template <class T, class Crew>
GNOMON_INLINE RealOf<T> load_scaled(const CrewIo<T, Crew>& io, MatrixIn<T> to) {
  to.columns = io.columns();
  io.load(to);
  const RealOf<T> largest = largest_part(Crew{}, to);
  const RealOf<T> power = power_near(largest);
  scale_by(Crew{}, to, 1 / power);
  // A subnormal power has no reciprocal.
  const RealOf<T> further = largest < power ? power_near(largest / power) : 1;
  if (further < 1) scale_by(Crew{}, to, 1 / further);
  return power * further;
}

/// Lists the indices by ascending `key(i)`. Returns null if a key times `power` is not finite.
template <class T, class Crew, class Key>
GNOMON_INLINE const int* sorted_by(const CrewIo<T, Crew>& io, RealOf<T> power, const Key& key) {
  const int count = io.columns();
  if (last_where(Crew{}, 0, count, [&](int i) { return !is_finite(key(i) * power); }) >= 0) return nullptr;
  int* const sorted = reinterpret_cast<int*>(io.reals(6));
  spread(Crew{}, 0, count, [&](int i) {
    int place = 0;
    for (int k = 0; k < count; ++k) place += key(k) < key(i) || (key(k) == key(i) && k < i) ? 1 : 0;
    sorted[place] = i;
  });
  Crew::wait();
  return sorted;
}

/// (values, vectors)
template <class T, class Crew>
GNOMON_INLINE int run_crew_eigh(CrewIo<T, Crew>& io) {
  const MatrixIn<T> matrix = io.take(io.rows(), io.rows());
  const RealOf<T> power = load_scaled(io, matrix);
  if (!is_finite(power)) return device::not_finite;
  if (const int status = eigh_in(Crew{}, matrix, io.rows(2) > 0, io.band(), io.spare())) return status;
  const RealOf<T>* const found = io.band().middle;
  const int* const sorted = sorted_by(io, power, [&](int i) { return found[i]; });
  if (sorted == nullptr) return device::not_finite;
  const int first = io.job().first_eigenvalue;
  io.store(1, [&](int i, int /*column*/) { return found[sorted[first + i]] * power; });
  io.store(2, [&](int i, int j) { return matrix(i, sorted[first + j]); });
  return 0;
}

/// (values, U, V^H)
template <class T, class Crew>
GNOMON_INLINE int run_crew_svd(CrewIo<T, Crew>& io) {
  const int count = io.columns();
  const bool vectors = io.rows(2) > 0;
  const MatrixIn<T> left = io.take(io.rows(), larger(count, io.columns(2)));
  MatrixIn<T> right = io.take(count, vectors ? count : 1);
  if (!vectors) right.column_stride = 0;
  const RealOf<T> power = load_scaled(io, left);
  if (!is_finite(power)) return device::not_finite;
  if (const int status = svd_in(Crew{}, left, right, vectors, io.band(), io.spare())) return status;
  const RealOf<T>* const found = io.band().middle;
  const int* const sorted = sorted_by(io, power, [&](int i) { return -absolute(found[i]); });
  if (sorted == nullptr) return device::not_finite;
  io.store(1, [&](int i, int /*column*/) { return absolute(found[sorted[i]]) * power; });
  io.store(2, [&](int i, int j) { return left(i, j < count ? sorted[j] : j); });
  io.store(3, [&](int i, int j) { return right(j, sorted[i]) * direction(found[sorted[i]]); });
  return 0;
}

/// Element (i, j) of a b, or with `Adjoint` of a^H b.
template <bool Adjoint = false, class T>
GNOMON_INLINE T product_element(const MatrixIn<T>& a, const MatrixIn<T>& b, int i, int j) {
  T total{};
  for (int k = 0; k < b.rows; ++k) total = plus_product(total, Adjoint ? conjugate(a(k, i)) : a(i, k), b(k, j));
  return total;
}

/// Makes the columns of `x` orthonormal, by Newton-Schulz steps. Returns false if that fails.
template <class Crew, class T>
GNOMON_INLINE bool orthonormalize(const Crew& crew, MatrixIn<T>& x, MatrixIn<T>& next, const MatrixIn<T>& gram,
                                  int& steps) {
  using Real = RealOf<T>;
  Real squares(0);
  spread(crew, x, [&](int i, int j) { squares += squared(x(i, j)); });
  squares = sum_over(crew, squares);
  if (squares == 0) return false;
  scale_by(crew, x, inverse_root(squares));
  while (steps < most_newton_schulz_steps(sizeof(Real) == 4)) {
    ++steps;
    squares = 0;
    spread(crew, gram, [&](int i, int j) {
      gram(i, j) = product_element<true>(x, x, i, j) - number<T>(i == j ? 1 : 0);
      squares += squared(gram(i, j));
    });
    squares = sum_over(crew, squares);
    spread(crew, x, [&](int i, int j) { next(i, j) = x(i, j) - product_element(x, gram, i, j) * Real(0.5); });
    crew.wait();
    swap_if(true, x.data, next.data);
    if (is_nearly_orthonormal(squares, x.columns)) return true;
  }
  return false;
}

/// (U, P)
template <class T, class Crew>
GNOMON_INLINE int run_crew_newton_schulz(CrewIo<T, Crew>& io) {
  using Real = RealOf<T>;
  const Crew crew;
  const MatrixIn<T> matrix = io.take(io.rows(), io.columns());
  MatrixIn<T> unit = io.take(io.rows(), io.columns());
  MatrixIn<T> spare = io.take(io.rows(), io.columns());
  const MatrixIn<T> square = io.take(io.columns(), io.columns());
  const Real power = load_scaled(io, matrix);
  if (!is_finite(power)) return device::not_finite;
  spread(crew, matrix, [&](int i, int j) { unit(i, j) = matrix(i, j); });
  int steps = 0;
  const bool falls_back = !orthonormalize(crew, unit, spare, square, steps);
  if (crew.rank() == 0) io.job().reports.note_steps(steps, falls_back);
  if (falls_back) {
    spread(crew, matrix, [&](int i, int j) { spare(i, j) = matrix(i, j); });
    crew.wait();
    if (const int status = svd_in(crew, spare, square, true, io.band(), io.spare())) return status;
    spread(crew, square, [&](int i, int j) { square(i, j) = square(i, j) * direction(io.band().middle[j]); });
    crew.wait();
    spread(crew, unit, [&](int i, int j) { unit(i, j) = product_element(spare, square.transposed(), i, j); });
    crew.wait();
  }
  io.store(1, [&](int i, int j) { return unit(i, j); });
  const auto positive_at = [&](int i, int j) {
    return io.job().is_left ? product_element<true>(unit.transposed(), matrix.transposed(), j, i)
                            : product_element<true>(unit, matrix, i, j);
  };
  int overflows = 0;
  io.store(2, [&](int i, int j) {
    // Both of a mirrored pair come from the same sums, so it is exactly Hermitian.
    const T lower = (positive_at(larger(i, j), smaller(i, j)) + conjugate(positive_at(smaller(i, j), larger(i, j)))) *
                    Real(0.5) * power;
    overflows += is_finite(largest_part(lower)) ? 0 : 1;
    return i == j ? number<T>(real_part(lower)) : mirror_of(i < j, lower);
  });
  return sum_over(crew, overflows) > 0 ? device::not_finite : 0;
}

template <CrewKind What, class T, class Crew>
GNOMON_INLINE void run_crew_job(const CrewJob& job, long long member, char* room) {
  CrewIo<T, Crew> io(job, member, room);
  if constexpr (What == CrewKind::eig) io.report(run_crew_eig(io));
  if constexpr (What == CrewKind::eigh) io.report(run_crew_eigh(io));
  if constexpr (What == CrewKind::svd) io.report(run_crew_svd(io));
  if constexpr (What == CrewKind::newton_schulz) io.report(run_crew_newton_schulz(io));
}

}  // namespace gnomon::kernels::dense
