#pragma once

// Householder reflections, stored as LAPACK's geqrf and gelqf store them.

#include <gnomon/device/solver/triangular.cuh>

namespace gnomon::device {
namespace detail {

/// The H = I - tau v v^H whose adjoint zeroes a column below its head. v is 1, and then `factor` times that tail.
template <class T>
struct Reflector {
  /// What becomes of the head.
  RealOf<T> left;
  T factor;
  T tau;

  /// Of a column that is scaled so that squares are safe.
  GNOMON_INLINE Reflector(const T& head, const RealOf<T>& squares_of_tail) {
    using Real = RealOf<T>;
    const auto is_done = squares_of_tail + size(head - conjugate(head)) == Real(0);
    const Real square = squared(head) + squares_of_tail;
    const Real length = square_root(square, inverse_root(square));
    left = choose(is_done, real_part(head), choose(real_part(head) < Real(0), length, -length));
    const T gap = head - number<T>(left);
    factor = choose(is_done, T{}, conjugate(gap) * one_over(squared(gap)));
    tau = choose(is_done, T{}, gap * -one_over(left));
  }
};

/// Makes the reflector for column k from row `first` on, leaves what is left and v there, and returns tau.
template <class T, int Rows, int Columns, class Team>
GNOMON_INLINE T make_reflector(Matrix<T, Rows, Columns, Team>& a, int k, int first) {
  using Real = RealOf<T>;
  Real largest(0);
  for_rows(a, first, a.rows(), [&](int slot) { largest = greater_of(size(a(slot, k)), largest); });
  const Real power = power_near(greatest_over(a.team(), largest));
  const Real scale = one_over(power);
  Real tail(0);
  for_rows(a, first + 1, a.rows(), [&](int slot) { tail = tail + squared(a(slot, k) * scale); });
  tail = sum_over(a.team(), tail);
  const T head = share_column(a, [&](int slot) { return a(slot, k); })[first] * scale;

  const Reflector<T> found(head, tail);
  for_rows(a, first, a.rows(), [&](int slot) {
    a(slot, k) = choose(a.row(slot) == first, number<T>(found.left * power), a(slot, k) * scale * found.factor);
  });
  return found.tau;
}

/// This thread's part of the v in column k that begins at row `first`.
template <class T, int Rows, int Columns, class Team>
GNOMON_INLINE Vector<T, Rows, Team> reflector_in(const Matrix<T, Rows, Columns, Team>& a, int k, int first) {
  auto v = a.new_column();
  for_rows(a, first, a.rows(), [&](int slot) { v(slot) = choose(a.row(slot) == first, number<T>(1), a(slot, k)); });
  return v;
}

/// b = (I - tau v v^H) b, from a column on, for a v that begins at row `first`.
template <class T, int Rows, int Count, class Team>
GNOMON_INLINE void reflect(const Vector<T, Rows, Team>& v, int first, const T& tau, Matrix<T, Rows, Count, Team>& b,
                           int first_column) {
  GNOMON_UNROLL_ON_GPU
  for (int j = first_column; j < b.columns(); ++j) {
    T along{};
    GNOMON_UNROLL_ON_GPU
    for (int slot = first / Team::size; slot < b.slots(); ++slot)
      along = plus_product(along, conjugate(v(slot)), b(slot, j));
    along = tau * sum_over(b.team(), along);
    GNOMON_UNROLL_ON_GPU
    for (int slot = first / Team::size; slot < b.slots(); ++slot)
      b(slot, j) = minus_product(b(slot, j), v(slot), along);
  }
}

/// More than twice the root of any number of rows.
template <class T>
inline constexpr PartOf<T> headroom = 0x1p20;

/// What to multiply a column with that largest part by, so that its 2-norm and a few times that are finite.
template <class Real>
GNOMON_INLINE Real headroom_for(const Real& largest) {
  constexpr auto most = static_cast<PartOf<Real>>(sizeof(PartOf<Real>) == 4 ? 0x1p127 : 0x1p1023) / headroom<Real>;
  return choose(largest > Real(most), Real(1 / headroom<Real>), Real(1));
}

/// Brings right-hand sides down from the top of their range, and their solutions back.
template <class T, int Count>
struct Headroom {
  RealOf<T> undoing[Count];

  /// The right-hand sides are in that many leading rows.
  template <int Rows, class Team>
  GNOMON_INLINE Headroom(Matrix<T, Rows, Count, Team>& b, int rows) {
    GNOMON_UNROLL_ON_GPU
    for (int j = 0; j < b.columns(); ++j) {
      RealOf<T> largest(0);
      for_rows(b, 0, rows, [&](int slot) { largest = greater_of(size(b(slot, j)), largest); });
      const RealOf<T> factor = headroom_for(greatest_over(b.team(), largest));
      for_slots(b, [&](int slot) { b(slot, j) = b(slot, j) * factor; });
      undoing[j] = choose(factor < RealOf<T>(1), RealOf<T>(headroom<T>), factor);
    }
  }

  template <int Rows, class Team>
  GNOMON_INLINE void restore(Matrix<T, Rows, Count, Team>& x) const {
    x.for_each([&](int /*row*/, int j, T& element) { element = element * undoing[j]; });
  }
};

}  // namespace detail

/// Overwrites `a` with R and, below the diagonal, the reflections that make Q. Returns their scalars.
template <class T, int Rows, int Columns, class Team>
GNOMON_INLINE Vector<T, Rows, Team> qr(Matrix<T, Rows, Columns, Team>& a) {
  using namespace detail;
  auto taus = a.new_column();
  GNOMON_UNROLL_ON_GPU
  for (int k = 0; k < smaller(a.rows(), a.columns()); ++k) {
    const T tau = make_reflector(a, k, k);
    set_row(taus, k, tau);
    reflect(reflector_in(a, k, k), k, conjugate(tau), a, k + 1);
  }
  return taus;
}

/// b = Q b, or Q^H b, for the square Q of what `qr` left and returned. Columns of the identity give those of Q.
template <Form How = Form::plain, class T, int Rows, int Columns, int Count, class Team>
GNOMON_INLINE void qr_multiply(const Matrix<T, Rows, Columns, Team>& factors, const Vector<T, Rows, Team>& taus,
                               Matrix<T, Rows, Count, Team>& b) {
  using namespace detail;
  static_assert(How != Form::transposed || !is_complex_number<T>,
                "a complex Q is applied as Form::plain or Form::adjoint");
  const int count = smaller(factors.rows(), factors.columns());
  GNOMON_UNROLL_ON_GPU
  for (int step = 0; step < count; ++step) {
    const int k = How == Form::plain ? count - 1 - step : step;
    reflect(reflector_in(factors, k, k), k, conjugate < How != Form::plain > (share_column(taus)[k]), b, 0);
  }
}

/// Given what `qr` left and returned for a matrix that is not wide: the least-squares solution, in the leading rows of
/// `b`. For the adjoint, the solution of least norm, with the right-hand sides in the leading rows.
template <Form How = Form::plain, class T, int Rows, int Columns, int Count, class Team>
GNOMON_INLINE void qr_solve(const Matrix<T, Rows, Columns, Team>& factors, const Vector<T, Rows, Team>& taus,
                            Matrix<T, Rows, Count, Team>& b) {
  static_assert(Rows >= Columns, "qr_solve takes a matrix that is not wide; see least_squares");
  static_assert(How != Form::transposed || !detail::is_complex_number<T>,
                "a complex QR solves Form::plain or Form::adjoint");
  const detail::Headroom<T, Count> room(b, How == Form::plain ? factors.rows() : factors.columns());
  if constexpr (How == Form::plain) qr_multiply<Form::adjoint>(factors, taus, b);
  solve_triangular<Triangle::upper, How>(factors, b);
  if constexpr (How != Form::plain) {
    b.for_each(
        [&](int i, int /*column*/, T& element) { element = detail::choose(i < factors.columns(), element, T{}); });
    qr_multiply(factors, taus, b);
  }
  room.restore(b);
}

/// Overwrites `a` with L and, above the diagonal, the reflections that make Q. Returns their scalars.
template <class T, int Rows, int Columns, class Team>
GNOMON_INLINE Vector<T, Columns, Team> lq(Matrix<T, Rows, Columns, Team>& a) {
  auto turned = transpose(a);
  const auto taus = qr(turned);
  a = transpose(turned);
  return taus;
}

/// b = Q b, or Q^H b, for the square Q of what `lq` left and returned.
template <Form How = Form::plain, class T, int Rows, int Columns, int Count, class Team>
GNOMON_INLINE void lq_multiply(const Matrix<T, Rows, Columns, Team>& factors, const Vector<T, Columns, Team>& taus,
                               Matrix<T, Columns, Count, Team>& b) {
  static_assert(How != Form::transposed || !detail::is_complex_number<T>,
                "a complex Q is applied as Form::plain or Form::adjoint");
  qr_multiply<How == Form::plain ? Form::adjoint : Form::plain>(transpose(factors), taus, b);
}

/// For a matrix of full rank: the solution of least residual if it is tall, and of least norm if it is wide.
/// `b` has room for the longer of the right-hand sides and the solutions, which both begin at its first row.
/// `a` is destroyed. Returns the status.
template <class T, int Rows, int Columns, int Longer, int Count, class Team>
GNOMON_INLINE detail::IndexOf<T> least_squares(Matrix<T, Rows, Columns, Team>& a, Matrix<T, Longer, Count, Team>& b) {
  static_assert(Longer == detail::larger(Rows, Columns), "b has as many rows as the longer side of a");
  if constexpr (Rows >= Columns) {
    const auto taus = qr(a);
    qr_solve(a, taus, b);
    return first_zero_on_diagonal(a);
  } else {
    auto turned = transpose(a);
    const auto taus = qr(turned);
    qr_solve<Form::adjoint>(turned, taus, b);
    return first_zero_on_diagonal(turned);
  }
}

}  // namespace gnomon::device
