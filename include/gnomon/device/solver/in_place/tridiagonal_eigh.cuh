#pragma once

// Eigenproblems of Hermitian tridiagonal matrices. Every thread follows the rotations, and turns its own rows of the
// vectors; only the leader writes the diagonals.

#include <gnomon/device/solver/in_place/view.cuh>

namespace gnomon::device::in_place {

/// Makes `beside`, which lies below the diagonal, real, and gives its phases to the columns of `vectors`.
template <class Team, class T>
GNOMON_INLINE void remove_phases(const Team& team, T* beside, const View<T>& vectors) {
  using namespace detail;
  const auto phase_of = [](const T& value) {
    const T scaled = value * one_over(power_near(size(value)));
    return size(value) == 0 ? number<T>(1) : scaled * inverse_root(squared(scaled));
  };
  team.spread(0, vectors.rows(), [&](int i) {
    T phase = number<T>(1);
    for (int j = 1; j < vectors.columns(); ++j) {
      phase = phase_of(phase * phase_of(beside[j - 1]));
      vectors.set(i, j, vectors(i, j) * phase);
    }
  });
  team.wait();
  team.spread(0, vectors.columns() - 1,
              [&](int i) { beside[i] = number<T>(real_part(beside[i] * conjugate(phase_of(beside[i])))); });
  team.wait();
}

/// One QR step, with Wilkinson's shift, on rows `first` to `last`, between which nothing beside the diagonal is small.
template <class Team, class Value, class T>
GNOMON_INLINE void qr_step(const Team& team, Value* middle, T* beside, int first, int last, const View<T>& vectors) {
  using namespace detail;
  using Real = RealOf<T>;
  const Real half_gap = real_part(middle[last - 1] - middle[last]) / 2;
  const Real square = squared(real_part(beside[last - 1]));
  const Real radius = (half_gap * half_gap + square) * inverse_root(half_gap * half_gap + square);
  const Real shift = real_part(middle[last]) - square * one_over(half_gap < 0 ? half_gap - radius : half_gap + radius);
  Real pivot = real_part(middle[first]) - shift;
  Pair<Real> earlier{1, 0};
  for (int i = first; i < last; ++i) {
    const Real below = real_part(beside[i]);
    const Real next = real_part(middle[i + 1]) - shift;
    const Real inverse = inverse_root(pivot * pivot + below * below);
    const Real cosine = pivot * inverse;
    const Real sine = below * inverse;
    const Real right = earlier.first * below;
    team.wait();
    if (team.leads()) {
      if (i > first) beside[i - 1] = number<T>(earlier.second * (cosine * pivot + sine * below));
      middle[i] = number<Value>(earlier.first * pivot + sine * (cosine * right + sine * next) + shift);
    }
    team.spread(0, vectors.rows(), [&](int row) {
      const Pair<T> pair{vectors(row, i), vectors(row, i + 1)};
      vectors.set(row, i, pair.first * cosine + pair.second * sine);
      vectors.set(row, i + 1, pair.second * cosine - pair.first * sine);
    });
    pivot = cosine * next - sine * right;
    earlier = {cosine, sine};
  }
  if (team.leads()) {
    beside[last - 1] = number<T>(earlier.second * pivot);
    middle[last] = number<Value>(earlier.first * pivot + shift);
  }
  team.wait();
}

template <class Team, class Value, class T>
GNOMON_INLINE void sort_ascending(const Team& team, Value* values, const View<T>& vectors) {
  using detail::real_part;
  for (int k = 0; k + 1 < vectors.columns(); ++k) {
    int least = k;
    for (int i = k + 1; i < vectors.columns(); ++i) least = real_part(values[i]) < real_part(values[least]) ? i : least;
    team.wait();
    if (team.leads()) values[k] = detail::exchanged(values[least], Value(values[k]));
    team.spread(0, vectors.rows(), [&](int row) { vectors.transposed().swap_rows(k, least, row); });
    team.wait();
  }
}

/// Overwrites `middle` with the eigenvalues, in ascending order, and `beside` with zeros, and multiplies `vectors`,
/// which may have no rows, by the eigenvectors. Returns zero, or 1 if the matrix is not finite or they did not
/// converge.
template <class Team, class Value, class T>
GNOMON_INLINE int tridiagonal_eigh(const Team& team, Value* middle, T* beside, const View<T>& vectors) {
  using namespace detail;
  using Real = RealOf<T>;
  const int order = vectors.columns();
  // Not by `greatest`: idle threads must leave the loop below when the others do.
  Real largest = absolute(real_part(middle[order - 1]));
  for (int i = 0; i + 1 < order; ++i)
    largest = greater_of(greater_of(absolute(real_part(middle[i])), size(beside[i])), largest);
  const Real power = power_near(largest);
  const Real scale = one_over(power);
  team.wait();
  team.spread(0, order, [&](int i) { middle[i] = number<Value>(real_part(middle[i]) * scale); });
  team.spread(0, order - 1, [&](int i) { beside[i] = beside[i] * scale; });
  team.wait();
  if constexpr (is_complex_number<T>) remove_phases(team, beside, vectors);

  const Real negligible = 2 * epsilon<T> * (largest * scale);
  const auto couples = [&](int row) { return row > 0 && absolute(real_part(beside[row - 1])) > negligible; };
  int last = order - 1;
  for (int steps_left = 30 * order; steps_left > 0; --steps_left) {
    while (last > 0 && !couples(last)) --last;
    if (last == 0) break;
    int first = last - 1;
    while (couples(first)) --first;
    qr_step(team, middle, beside, first, last, vectors);
  }
  team.wait();
  team.spread(0, order, [&](int i) { middle[i] = middle[i] * power; });
  team.spread(0, order - 1, [&](int i) { beside[i] = T{}; });
  team.wait();
  sort_ascending(team, middle, vectors);
  return last > 0 || !is_finite(largest) ? 1 : 0;
}

}  // namespace gnomon::device::in_place
