#pragma once

// The Schur form, by reflections to a Hessenberg matrix and shifted QR steps. A real matrix stays real, with a block of
// order 2 for each pair of complex eigenvalues. Each similarity also multiplies `z` from the right; if that is empty,
// only the blocks on the diagonal come out right.

#include <gnomon/device/solver/condition.cuh>
#include <gnomon/device/solver/crew.cuh>

namespace gnomon::device::detail {

template <class T>
GNOMON_INLINE Complex<RealOf<T>> as_complex(const T& x) {
  if constexpr (is_complex_number<T>) {
    return x;
  } else {
    return {x, 0};
  }
}

/// The eigenvalues of the block of order 2 at (k, k), which is not zero. `near` is the nearer to its last element.
template <class T>
struct BlockValues {
  using Real = RealOf<T>;
  /// `far` less that element. With the element under the diagonal, it is the eigenvector of `far`.
  Complex<Real> gap;
  /// Of a real block, it has no negative imaginary part.
  Complex<Real> far;
  Complex<Real> near;

  GNOMON_INLINE BlockValues(const MatrixIn<T>& a, int k) {
    const T last = a(k + 1, k + 1);
    const T difference = (a(k, k) - last) * Real(0.5);
    const Real power = power_near(size(difference) + size(a(k, k + 1)) + size(a(k + 1, k)));
    const Real scale = 1 / power;
    const auto half = as_complex(difference * scale);
    const auto product = as_complex((a(k, k + 1) * scale) * (a(k + 1, k) * scale));
    const auto square = half * half + product;
    const Real major = root_of((absolute(square.re) + (square * conj(direction(square))).re) / 2);
    const Real minor = major == 0 ? 0 : square.im / (2 * major);
    const auto root = square.re < 0 ? Complex<Real>{minor, major} : Complex<Real>{major, minor};
    const auto sum = (half * conj(root)).re < 0 ? half - root : half + root;
    gap = sum * power;
    far = as_complex(last) + gap;
    near = as_complex(last) - (size(sum) == 0 ? sum : Divisor<Complex<Real>>::of(sum)(product) * power);
  }
};

template <class Crew, class T>
GNOMON_INLINE void make_hessenberg(const Crew& crew, const MatrixIn<T>& a, const MatrixIn<T>& z) {
  for (int k = 0; k + 2 < a.rows; ++k) {
    const MatrixIn<T> v = a.from(k + 1, k);
    const Reflector<T> found = make_reflector_in(crew, v);
    reflect_in(crew, v, conjugate(found.tau), a.from(k + 1, k + 1));
    reflect_in<true>(crew, v, found.tau, a.from(0, k + 1).transposed());
    if (z.rows > 0) reflect_in<true>(crew, v, found.tau, z.from(0, k + 1).transposed());
    spread(crew, 0, v.rows, [&](int i) { v(i) = number<T>(i == 0 ? found.left : 0); });
  }
  crew.wait();
}

/// The top of a column, which a reflection is to make a multiple of the first unit vector.
template <class T>
struct Bulge {
  T first, second, third;
};

/// Applies that reflection at row and column k of the unreduced block from `low` to `high`, and so moves the bulge on.
template <class Crew, class T>
GNOMON_INLINE void chase(const Crew& crew, const MatrixIn<T>& a, const MatrixIn<T>& z, int low, int high, int k,
                         const Bulge<T>& bulge) {
  using Real = RealOf<T>;
  const bool has_third = !is_complex_number<T> && k + 2 <= high;
  const Real power = power_near(size(bulge.first) + size(bulge.second) + size(bulge.third));
  const Real scale = one_over(power);
  const Reflector<T> found(bulge.first * scale, squared(bulge.second * scale) + squared(bulge.third * scale));
  const auto reflect = [&](const MatrixIn<T>& of, int first, int end, const T& factor, const T& tau, const T& second) {
    const T v1 = second * scale * factor;
    const T v2 = bulge.third * scale * factor;
    spread(crew, first, end, [&](int j) {
      const T x0 = of(k, j);
      const T x1 = of(k + 1, j);
      const T x2 = has_third ? of(k + 2, j) : T{};
      const T along = tau * (has_third ? x0 + v1 * x1 + v2 * x2 : plus_product(x0, conjugate(v1), x1));
      of(k, j) = x0 - along;
      of(k + 1, j) = minus_product(x1, v1, along);
      if (has_third) of(k + 2, j) = minus_product(x2, v2, along);
    });
  };
  const bool is_whole = z.rows > 0;
  reflect(a, k, is_whole ? a.rows : high + 1, found.factor, conjugate(found.tau), bulge.second);
  crew.wait();
  if (k > low && crew.rank() == 0) {
    a(k, k - 1) = number<T>(found.left * power);
    a(k + 1, k - 1) = T{};
    if (has_third) a(k + 2, k - 1) = T{};
  }
  const int end = smaller(k + (is_complex_number<T> ? 2 : 3), high) + 1;
  reflect(a.transposed(), is_whole ? 0 : low, end, conjugate(found.factor), found.tau, conjugate(bulge.second));
  reflect(z.transposed(), 0, z.rows, conjugate(found.factor), found.tau, conjugate(bulge.second));
  crew.wait();
}

/// The first column of a - shift, or for a real matrix, of its product with its conjugate.
template <class T>
GNOMON_INLINE Bulge<T> first_bulge(const MatrixIn<T>& a, const Complex<RealOf<T>>& shift) {
  if constexpr (is_complex_number<T>) {
    return {a(0, 0) - shift, a(1, 0), T{}};
  } else {
    const T gap = a(0, 0) - shift.re;
    const T scale = 1 / power_near(absolute(gap) + absolute(shift.im) + absolute(a(1, 0)));
    const T below = a(1, 0) * scale;
    return {below * a(0, 1) + gap * (gap * scale) + shift.im * (shift.im * scale), below * (gap + (a(1, 1) - shift.re)),
            below * a(2, 1)};
  }
}

/// Wilkinson's, but at every tenth step one that breaks a cycle, from each end in turn.
template <class T>
GNOMON_INLINE Complex<RealOf<T>> next_shift(const MatrixIn<T>& a, int low, int high, int steps) {
  using Real = RealOf<T>;
  if (steps % 10 != 0) return BlockValues<T>(a, high - 1).near;
  const int k = steps % 20 == 0 ? low + 1 : high;
  return as_complex(a(k, k)) + Complex<Real>{Real(0.75), Real(0.66)} * size(a(k, k - 1));
}

/// Makes a real block of order 2 triangular, if its eigenvalues are real.
template <class Crew, class Real>
GNOMON_INLINE void split_block(const Crew& crew, const MatrixIn<Real>& a, const MatrixIn<Real>& z, int k) {
  const BlockValues<Real> block(a, k);
  const Bulge<Real> eigenvector{block.gap.re, a(k + 1, k), 0};
  if (block.far.im != 0) return;
  crew.wait();
  chase(crew, a, z, k, k + 1, k, eigenvector);
  if (crew.rank() == 0) {
    a(k, k) = block.far.re;
    a(k + 1, k) = 0;
    a(k + 1, k + 1) = block.near.re;
  }
  crew.wait();
}

/// What the step before row k left under the diagonal.
template <class T>
GNOMON_INLINE Bulge<T> bulge_at(const MatrixIn<T>& a, int k, int high) {
  return {a(k, k - 1), a(k + 1, k - 1), !is_complex_number<T> && k + 2 <= high ? a(k + 2, k - 1) : T{}};
}

/// Of a finite Hessenberg matrix with elements up to about `largest`. Returns the status.
template <class Crew, class T>
GNOMON_INLINE int make_schur(const Crew& crew, const MatrixIn<T>& a, const MatrixIn<T>& z, RealOf<T> largest) {
  using Real = RealOf<T>;
  for (int high = a.rows - 1, steps = 0; high > 0;) {
    // An element is judged by its neighbours, which keeps small eigenvalues accurate, until that takes too long.
    const Real floor = greater_of(steps < 30 ? 0 : epsilon<T> * largest, least_normal<T> / epsilon<T>);
    const int low = last_where(crew, 1, high + 1, [&](int k) {
      Real around = size(a(k - 1, k - 1)) + size(a(k, k));
      if (around == 0) around = (k > 1 ? size(a(k - 1, k - 2)) : 0) + (k < high ? size(a(k + 1, k)) : 0);
      const Real below = size(a(k, k - 1));
      if (below <= floor) return true;
      // Ahues and Tisseur's test, as in LAPACK: dropping it must not move the eigenvalue beside it either.
      const Real gap = size(a(k - 1, k - 1) - a(k, k));
      const Real above = size(a(k - 1, k));
      const Real scale = 1 / power_near(greater_of(gap, above));
      return below <= epsilon<T> * around && below * (above * scale) <= epsilon<T> * size(a(k, k)) * (gap * scale);
    });
    if (low > 0 && crew.rank() == 0) a(low, low - 1) = T{};
    if (high - low < (is_complex_number<T> ? 1 : 2)) {
      if constexpr (!is_complex_number<T>) {
        if (low < high) split_block(crew, a, z, low);
      }
      high = low - 1;
      steps = 0;
      continue;
    }
    if (++steps > 300) return not_converged;
    Bulge<T> bulge = first_bulge(a.from(low, low), next_shift(a, low, high, steps));
    crew.wait();
    for (int k = low; k < high; ++k) {
      if (k > low) bulge = bulge_at(a, k, high);
      chase(crew, a, z, low, high, k, bulge);
    }
  }
  crew.wait();
  return 0;
}

}  // namespace gnomon::device::detail
