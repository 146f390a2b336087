#pragma once

// Shifted QR steps on a real tridiagonal or bidiagonal matrix in memory. One thread works out a step's rotations, and
// then each applies them to rows of its own.

#include <dense/kernels/basics.cuh>
#include <gnomon/device/solver/crew.cuh>

namespace gnomon::kernels::dense {

using device::MatrixIn;

template <class Real>
struct Rotation {
  Real cosine, sine;

  /// Becomes the one that turns (x, y) into (length, 0), and returns that.
  GNOMON_INLINE Real align(Real x, Real y) {
    Real power = 1;
    if (x * x + y * y < least_normal<Real> / epsilon<Real>) {
      power = power_near(absolute(x) + absolute(y));
      x /= power;
      y /= power;
      if (x == 0 && y == 0) x = 1, power = 0;
    }
    const Real square = x * x + y * y;
    const Real inverse = inverse_root(square);
    *this = {x * inverse, y * inverse};
    return square_root(square, inverse) * power;
  }
};

/// The matrix, and room for the rotations of a step. Its largest element is neither far under 1 nor far over the order.
template <class Real>
struct Band {
  Real* middle;
  Real* beside;
  Rotation<Real>* left;
  Rotation<Real>* right;
};

/// Row i of `a` times the rotations of columns `low` to `high`.
template <class T>
GNOMON_INLINE void rotate_row(const MatrixIn<T>& a, int i, const Rotation<RealOf<T>>* rotations, int low, int high) {
  // Several loads go before their stores, which the compiler cannot tell apart from them.
  constexpr int run = 4;
  T carried = a(i, low);
  for (int first = low; first < high; first += run) {
    T next[run];
    Rotation<RealOf<T>> turns[run];
    GNOMON_UNROLL
    for (int k = 0; k < run; ++k) {
      next[k] = a(i, smaller(first + k + 1, high));
      turns[k] = rotations[smaller(first + k, high - 1)];
    }
    GNOMON_UNROLL
    for (int k = 0; k < run; ++k) {
      if (first + k >= high) break;
      a(i, first + k) = carried * turns[k].cosine + next[k] * turns[k].sine;
      carried = next[k] * turns[k].cosine - carried * turns[k].sine;
    }
  }
  a(i, high) = carried;
}

/// The eigenvalue of a symmetric block of order 2 that is nearer to its `last` element.
template <class Real>
GNOMON_INLINE Real wilkinson_shift(Real first, Real coupling, Real last) {
  const Real gap = (first - last) / 2;
  const Real radius = root_of(gap * gap + coupling * coupling);
  return last - coupling * coupling * one_over(gap + (gap < 0 ? -radius : radius));
}

template <class Real>
GNOMON_INLINE void tridiagonal_step(const Band<Real>& band, int low, int high) {
  Real top = band.middle[low];
  Real coupling = band.beside[low];
  Real x = top - wilkinson_shift(band.middle[high - 1], band.beside[high - 1], band.middle[high]);
  Real bulge = coupling;
  for (int k = low; k < high; ++k) {
    const Real next = band.middle[k + 1];
    const Real further = band.beside[k + 1];
    Rotation<Real> turn{};
    const Real length = turn.align(x, bulge);
    const Real mixed = (next - top) * turn.sine + 2 * coupling * turn.cosine;
    if (k > low) band.beside[k - 1] = length;
    band.middle[k] = top + turn.sine * mixed;
    band.left[k] = turn;
    top = next - turn.sine * mixed;
    x = turn.cosine * mixed - coupling;
    bulge = turn.sine * further;
    coupling = turn.cosine * further;
  }
  band.middle[high] = top;
  band.beside[high - 1] = x;
}

/// Of Golub and Kahan.
template <class Real>
GNOMON_INLINE void bidiagonal_step(const Band<Real>& band, int low, int high) {
  const auto square_at = [&](int k) { return squared(band.middle[k]) + (k > low ? squared(band.beside[k - 1]) : 0); };
  Real top = band.middle[low];
  Real coupling = band.beside[low];
  Real x =
      top * top - wilkinson_shift(square_at(high - 1), band.middle[high - 1] * band.beside[high - 1], square_at(high));
  Real bulge = top * coupling;
  for (int k = low; k < high; ++k) {
    const Real next = band.middle[k + 1];
    const Real further = band.beside[k + 1];
    Rotation<Real> right{};
    Rotation<Real> left{};
    const Real length = right.align(x, bulge);
    if (k > low) band.beside[k - 1] = length;
    band.middle[k] = left.align(right.cosine * top + right.sine * coupling, right.sine * next);
    const Real above = right.cosine * coupling - right.sine * top;
    x = left.cosine * above + left.sine * (right.cosine * next);
    top = left.cosine * (right.cosine * next) - left.sine * above;
    bulge = left.sine * further;
    coupling = left.cosine * further;
    band.left[k] = left;
    band.right[k] = right;
  }
  band.middle[high] = top;
  band.beside[high - 1] = x;
}

/// Of Demmel and Kahan. It takes a zero on the diagonal, which would stop a shifted step, to the end and splits it off.
template <class Real>
GNOMON_INLINE void unshifted_bidiagonal_step(const Band<Real>& band, int low, int high) {
  Rotation<Real> right{1, 0};
  Rotation<Real> left{1, 0};
  for (int k = low; k < high; ++k) {
    const Real length = right.align(band.middle[k] * right.cosine, band.beside[k]);
    if (k > low) band.beside[k - 1] = left.sine * length;
    band.middle[k] = left.align(left.cosine * length, band.middle[k + 1] * right.sine);
    band.left[k] = left;
    band.right[k] = right;
  }
  const Real last = band.middle[high] * right.cosine;
  band.middle[high] = last * left.cosine;
  band.beside[high - 1] = last * left.sine;
}

/// Makes the band diagonal, and rotates the columns of `u` and `v`, which may be empty. Returns the status.
template <bool IsBidiagonal, class Crew, class T>
GNOMON_INLINE int diagonalize_band(const Crew& crew, const Band<RealOf<T>>& band, int order, const MatrixIn<T>& u,
                                   const MatrixIn<T>& v) {
  using Real = RealOf<T>;
  Real largest(0);
  spread(crew, 0, order,
         [&](int k) { largest = greater_of(greater_of(absolute(band.middle[k]), absolute(band.beside[k])), largest); });
  const Real negligible = epsilon<T> * greatest_over(crew, largest);
  const auto counts = [&](int k) { return absolute(band.beside[k]) > negligible; };
  int high = order - 1;
  for (long long steps = 0; (high = last_where(crew, 0, high, counts) + 1) > 0; ++steps) {
    if (steps == 30LL * order) return device::not_converged;
    const int low = last_where(crew, 0, high, [&](int k) { return !counts(k); }) + 1;
    const int zero =
        !IsBidiagonal ? -1
                      : last_where(crew, low, high + 1, [&](int k) { return absolute(band.middle[k]) <= negligible; });
    if (crew.rank() == 0) {
      if (zero >= low) {
        band.middle[zero] = 0;
        unshifted_bidiagonal_step(band, low, high);
      } else if (IsBidiagonal) {
        bidiagonal_step(band, low, high);
      } else {
        tridiagonal_step(band, low, high);
      }
    }
    crew.wait();
    spread(crew, 0, u.rows + v.rows, [&](int i) {
      const bool is_left = i < u.rows;
      rotate_row(is_left ? u : v, is_left ? i : i - u.rows, is_left ? band.left : band.right, low, high);
    });
  }
  return 0;
}

}  // namespace gnomon::kernels::dense
