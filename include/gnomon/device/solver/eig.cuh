#pragma once

// General eigenproblems: balancing, the Schur form, and substitution for its eigenvectors.

#include <gnomon/device/solver/balance.cuh>
#include <gnomon/device/solver/schur.cuh>

namespace gnomon::device {

/// Element i of eigenvector j, from what `eig` left. As in LAPACK, a real matrix has the real and the imaginary part of
/// the first of a conjugate pair in the pair's two columns.
template <class T>
GNOMON_INLINE Complex<detail::RealOf<T>> eigenvector_element(const MatrixIn<T>& vectors,
                                                             const Complex<detail::RealOf<T>>* values, int i, int j) {
  if constexpr (!detail::is_complex_number<T>) {
    if (values[j].im > 0) return {vectors(i, j), vectors(i, j + 1)};
    if (values[j].im < 0) return {vectors(i, j - 1), -vectors(i, j)};
  }
  return detail::as_complex(vectors(i, j));
}

namespace detail {

/// Eigenvector j among the columns of `matrix`. It is not the second of a pair.
template <class T>
struct PackedVector {
  using Number = Complex<RealOf<T>>;
  MatrixIn<T> matrix;
  int j;
  bool is_pair;

  GNOMON_INLINE Number operator[](int i) const {
    if constexpr (is_complex_number<T>) {
      return matrix(i, j);
    } else {
      return {matrix(i, j), is_pair ? matrix(i, j + 1) : 0};
    }
  }
  GNOMON_INLINE void set(int i, const Number& element) const {
    if constexpr (is_complex_number<T>) {
      matrix(i, j) = element;
    } else {
      matrix(i, j) = element.re;
      if (is_pair) matrix(i, j + 1) = element.im;
    }
  }
};

template <class Crew, class T, class Visit>
GNOMON_INLINE void spread_vectors(const Crew& crew, const MatrixIn<T>& matrix, const Complex<RealOf<T>>* values,
                                  int first, const Visit& visit) {
  spread(crew, first, matrix.columns, [&](int j) {
    if (is_complex_number<T> || values[j].im >= 0)
      visit(PackedVector<T>{matrix, j, !is_complex_number<T> && values[j].im > 0});
  });
  crew.wait();
}

/// Finds the one or two elements of `x` from `top` on. `rows` has those rows of the Schur form.
template <class T>
GNOMON_INLINE void substitute_block(const MatrixIn<T>& rows, int top, const PackedVector<T>& x,
                                    const Complex<RealOf<T>>& value, RealOf<T> least_pivot) {
  using Number = Complex<RealOf<T>>;
  struct Equation {
    Number first, second, right;
  };
  const int end = x.j + (x.is_pair ? 2 : 1);
  const auto equation = [&](int i) {
    Equation found{as_complex(rows(i, top)), as_complex(rows(i, top + rows.rows - 1)), {}};
    (i == 0 ? found.first : found.second) = as_complex(rows(i, top + i)) - value;
    for (int k = top + rows.rows; k < end; ++k) found.right = found.right - x[k] * rows(i, k);
    return found;
  };
  // A repeated eigenvalue is moved by a rounding.
  const RealOf<T> least = greater_of(epsilon<T> * size(value), least_pivot);
  const auto over = [&](const Number& right, const Number& pivot) {
    return right * reciprocal(size(pivot) < least ? number<Number>(least) : pivot);
  };
  Equation one = equation(0);
  Number second{};
  if (rows.rows == 2) {
    Equation other = equation(1);
    swap_if(size(other.first) > size(one.first), one, other);
    const Number multiplier = over(other.first, one.first);
    second = over(other.right - multiplier * one.right, other.second - multiplier * one.second);
    x.set(top + 1, second);
  }
  x.set(top, over(one.right - one.second * second, one.first));
  const RealOf<T> growth = size(x[top]) + size(second);
  for (int k = growth > 2 ? top : end; k < end; ++k) x.set(k, x[k] * (1 / power_near(growth)));
}

/// Overwrites a Schur form with its eigenvectors, which are an upper triangle, from the last row up.
template <class Crew, class T>
GNOMON_INLINE void find_schur_vectors(const Crew& crew, const MatrixIn<T>& a, const Complex<RealOf<T>>* values,
                                      RealOf<T> largest, T* spare) {
  using Real = RealOf<T>;
  // Two divisions by it do not overflow.
  const Real least_pivot = greater_of(largest * Real(sizeof(Real) == 4 ? 0x1p-46 : 0x1p-450), 64 * least_normal<T>);
  for (int end = a.rows; end > 0;) {
    const int height = !is_complex_number<T> && values[end - 1].im < 0 ? 2 : 1;
    const int top = end -= height;
    const MatrixIn<T> rows{spare, height, a.columns, a.columns, 1};
    spread(crew, top, a.columns, [&](int j) {
      for (int i = 0; i < height; ++i) rows(i, j) = a(top + i, j);
    });
    crew.wait();
    spread_vectors(crew, a, values, top, [&](const PackedVector<T>& x) {
      if (x.j > top) {
        substitute_block(rows, top, x, values[x.j], least_pivot);
      } else if (x.is_pair) {
        // The last element is imaginary, so that nothing lies under the diagonal.
        const auto gap = BlockValues<T>(rows.from(0, top), 0).gap;
        const Complex<Real> turn{0, 1 / power_near(size(gap) + size(rows(1, top)))};
        x.set(top, turn * gap);
        x.set(top + 1, turn * rows(1, top));
      } else {
        x.set(top, {1, 0});
      }
    });
  }
}

/// Gives it a norm of 1, and if it is complex makes its largest element real.
template <class T>
GNOMON_INLINE void normalize(const PackedVector<T>& x) {
  using Real = RealOf<T>;
  const int order = x.matrix.rows;
  Real largest(0);
  for (int i = 0; i < order; ++i) largest = greater_of(size(x[i]), largest);
  const Real scale = 1 / power_near(largest);
  Real squares(0);
  int peak = 0;
  for (int i = 0; i < order; ++i) {
    squares += norm(x[i] * scale);
    if (norm(x[i] * scale) > norm(x[peak] * scale)) peak = i;
  }
  const auto turn = is_complex_number<T> || x.is_pair ? conj(direction(x[peak])) : Complex<Real>{1, 0};
  const auto factor = turn * inverse_root(squares);
  for (int i = 0; i < order; ++i) x.set(i, x[i] * scale * factor);
  x.set(peak, {x[peak].re, 0});
}

}  // namespace detail

/// The eigenvalues of any square matrix, which is destroyed, and unless `vectors` is empty its eigenvectors, for
/// `eigenvector_element`. Those of a real matrix are real, or exact conjugates with the positive imaginary part first.
/// `spare` has room for two columns. The crew must have waited since `a` was written. Returns the status.
template <class Crew, class T>
GNOMON_INLINE int eig(const Crew& crew, const MatrixIn<T>& a, Complex<detail::RealOf<T>>* values,
                      const MatrixIn<T>& vectors, T* spare) {
  using namespace detail;
  using Real = RealOf<T>;
  const int order = a.rows;
  Real largest = largest_part(crew, a);
  if (!is_finite(largest)) return not_finite;
  // A large matrix comes down no further than it must, as balancing makes use of elements that are tiny beside it.
  constexpr auto most = Real(sizeof(Real) == 4 ? 0x1p36 : 0x1p450);
  const Real power = largest < 1 ? power_near(largest) : greater_of(power_near(largest) / most, Real(1));
  spread(crew, vectors, [&](int i, int j) { vectors(i, j) = number<T>(i == j ? 1 : 0); });
  scale_by(crew, a, 1 / power);
  balance(crew, a, vectors, reinterpret_cast<Real*>(spare));
  make_hessenberg(crew, a, vectors);
  largest = largest_part(crew, a);
  if (make_schur(crew, a, vectors, largest) != 0) return not_converged;

  spread(crew, 0, order, [&](int j) {
    const bool is_second = j > 0 && size(a(j, j - 1)) != 0;
    if (j + 1 < order && size(a(j + 1, j)) != 0) {
      values[j] = BlockValues<T>(a, j).far;
      values[j + 1] = conj(values[j]);
    } else if (!is_second) {
      values[j] = as_complex(a(j, j));
    }
  });
  crew.wait();
  if (vectors.rows > 0) {
    find_schur_vectors(crew, a, values, largest, spare);
    spread(crew, 0, order, [&](int i) {
      for (int j = order - 1; j >= 0; --j) {
        T total{};
        for (int k = 0; k <= j; ++k) total = plus_product(total, vectors(i, k), a(k, j));
        vectors(i, j) = total;
      }
    });
    crew.wait();
    spread_vectors(crew, vectors, values, 0, [](const PackedVector<T>& x) { normalize(x); });
  }
  const int overflow = last_where(crew, 0, order, [&](int j) {
    const Real before = values[j].im;
    values[j] = values[j] * power;
    // An imaginary part marks a pair, so it must not vanish.
    constexpr Real least = least_normal<T> * epsilon<T>;
    if (!is_complex_number<T> && before != 0 && values[j].im == 0) values[j].im = before < 0 ? -least : least;
    return !is_finite(largest_part(values[j]));
  });
  return overflow < 0 ? 0 : not_finite;
}

}  // namespace gnomon::device
