#pragma once

#include <gnomon/device/solver/triangular.cuh>

namespace gnomon::device {

/// The row exchanges of an LU factorisation.
template <class T, int Order, class Team = ThreadTeam>
struct Pivots {
  /// Row i of L U is row `order[i]` of the matrix.
  Vector<detail::IndexOf<T>, Order, Team> order;
  /// The determinant of that permutation: 1 or -1.
  detail::IndexOf<T> sign;
  detail::IndexOf<T> status;
};

namespace detail {

/// Takes multiples of the pivot's row, which `pivot_row(j)` gives, from the rows for which `is_below(slot)`.
/// A zero pivot leaves them alone, so that a singular matrix has factors too.
template <class T, int Rows, int Columns, class Team, class Row, class IsBelow>
GNOMON_INLINE void eliminate(Matrix<T, Rows, Columns, Team>& a, int k, int first_slot, const Row& pivot_row,
                             const IsBelow& is_below, IndexOf<T>& status) {
  const T pivot = pivot_row(k);
  const auto is_zero = size(pivot) == RealOf<T>(0);
  status = noted(status, is_zero, k + 1);
  auto divisor = Divisor<T>::of(pivot);
  divisor.inverse = choose(is_zero, T{}, divisor.inverse);
  GNOMON_UNROLL_ON_GPU
  for (int slot = first_slot; slot < a.slots(); ++slot)
    a(slot, k) = choose(is_below(slot), divisor.exactly(a(slot, k), pivot), a(slot, k));
  if constexpr (Team::sizes_at_run_time) {
    // The matrix is in memory, by rows.
    for (int i = first_slot; i < a.rows(); ++i) {
      const T multiplier = a(i, k);
      for (int j = k + 1; j < a.columns(); ++j) a(i, j) = minus_product(a(i, j), multiplier, pivot_row(j));
    }
  } else {
    GNOMON_UNROLL_ON_GPU
    for (int j = k + 1; j < a.columns(); ++j) {
      const T above = pivot_row(j);
      GNOMON_UNROLL_ON_GPU
      for (int slot = first_slot; slot < a.slots(); ++slot)
        a(slot, j) = minus_product(a(slot, j), choose(is_below(slot), a(slot, k), T{}), above);
    }
  }
}

template <class T, int Rows, int Columns, class Team>
GNOMON_INLINE void eliminate_below(Matrix<T, Rows, Columns, Team>& a, int k, IndexOf<T>& status) {
  const auto pivot_row =
      share_row<true>(a.team(), k % Team::size, k, a.columns(), [&](int j) { return a(k / Team::size, j); });
  eliminate(
      a, k, (k + 1) / Team::size, pivot_row, [&](int slot) { return Team::size == 1 || a.row(slot) > k; }, status);
}

/// A thread on its own exchanges rows as it goes.
template <class T, int Rows, int Columns, class Team>
GNOMON_INLINE void lu_by_exchanges(Matrix<T, Rows, Columns, Team>& a, Pivots<T, Rows, Team>& pivots) {
  using Index = IndexOf<T>;
  GNOMON_UNROLL_ON_GPU
  for (int k = 0; k < smaller(a.rows(), a.columns()); ++k) {
    RealOf<T> best = size(a(k, k));
    Index chosen(k);
    GNOMON_UNROLL_ON_GPU
    for (int i = k + 1; i < a.rows(); ++i) {
      const auto is_better = size(a(i, k)) > best;
      best = choose(is_better, size(a(i, k)), best);
      chosen = choose(is_better, Index(i), chosen);
    }
    pivots.sign = choose(chosen == Index(k), pivots.sign, -pivots.sign);
    GNOMON_UNROLL_ON_GPU
    for (int i = k + 1; i < a.rows(); ++i) {
      const auto is_chosen = chosen == Index(i);
      if (!may_hold(is_chosen)) continue;
      swap_if(is_chosen, pivots.order(k), pivots.order(i));
      GNOMON_UNROLL_ON_GPU
      for (int j = 0; j < a.columns(); ++j) swap_if(is_chosen, a(k, j), a(i, j));
    }
    eliminate_below(a, k, pivots.status);
  }
}

/// The `tag` that comes with the team's largest `magnitude`; of equals, the largest. A tag of zero takes no part.
template <class Team, class Real>
GNOMON_INLINE unsigned winning_tag(const Team& team, Real magnitude, unsigned tag) {
  using Bits = Choose<sizeof(Real) == 4, unsigned, unsigned long long>;
  GNOMON_UNROLL_ON_GPU
  for (int shift = 8 * static_cast<int>(sizeof(Real)) - 32; shift >= 0; shift -= 32) {
    const unsigned word = tag == 0 ? 0 : static_cast<unsigned>(bits_as<Bits>(magnitude) >> shift);
    tag = choose(team.largest(word) == word, tag, 0U);
  }
  return team.largest(tag);
}

/// In a team, rows stay with their threads until the end, and only their places are exchanged.
template <class T, int Rows, int Columns, class Team>
GNOMON_INLINE void lu_by_places(Matrix<T, Rows, Columns, Team>& a, Pivots<T, Rows, Team>& pivots) {
  constexpr unsigned most = 0xffff;
  auto places = pivots.order;
  GNOMON_UNROLL_ON_GPU
  for (int k = 0; k < smaller(Rows, Columns); ++k) {
    RealOf<T> best = 0;
    unsigned tag = 0;
    for_rows(a, 0, Rows, [&](int slot) {
      // Of equal pivots LAPACK takes the one that comes first.
      const unsigned own = (most - places(slot)) << 16 | a.row(slot);
      const RealOf<T> magnitude = size(a(slot, k));
      const bool is_better = places(slot) >= k && (tag == 0 || magnitude > best || (magnitude == best && own > tag));
      best = choose(is_better, magnitude, best);
      tag = choose(is_better, own, tag);
    });
    tag = winning_tag(a.team(), best, tag);
    const auto row = static_cast<int>(tag & most);
    const auto place = static_cast<int>(most - (tag >> 16));
    pivots.sign = place == k ? pivots.sign : -pivots.sign;
    set_row(pivots.order, k, row);
    GNOMON_UNROLL_ON_GPU
    for (int slot = 0; slot < a.slots(); ++slot)
      places(slot) = choose(a.row(slot) == row, k, choose(places(slot) == k, place, places(slot)));

    const auto pivot_row = share_row<true>(a.team(), row % Team::size, k, Columns, [&](int j) {
      T element = a(0, j);
      GNOMON_UNROLL_ON_GPU
      for (int slot = 1; slot < a.slots(); ++slot) element = choose(row / Team::size == slot, a(slot, j), element);
      return element;
    });
    eliminate(a, k, 0, pivot_row, [&](int slot) { return places(slot) > k; }, pivots.status);
  }
  if constexpr (Rows > Columns) pivots.order = inverse_permutation(places);
  permute_rows(a, pivots.order);
}

/// `pivots` comes with a sign of 1 and a status of zero.
template <class T, int Rows, int Columns, class Team>
GNOMON_INLINE void factor_with_pivots(Matrix<T, Rows, Columns, Team>& a, Pivots<T, Rows, Team>& pivots) {
  pivots.order.for_each([](int i, int /*column*/, IndexOf<T>& row) { row = IndexOf<T>(i); });
  if constexpr (Team::size == 1) {
    lu_by_exchanges(a, pivots);
  } else {
    lu_by_places(a, pivots);
  }
}

}  // namespace detail

/// Overwrites `a` with U and, below the diagonal, L, whose own diagonal is ones. It pivots as LAPACK's getrf does.
template <class T, int Rows, int Columns, class Team>
GNOMON_INLINE Pivots<T, Rows, Team> lu(Matrix<T, Rows, Columns, Team>& a) {
  using Index = detail::IndexOf<T>;
  Pivots<T, Rows, Team> pivots{a.template new_column<Index>(), Index(1), Index(0)};
  detail::factor_with_pivots(a, pivots);
  return pivots;
}

/// Returns the status. It is stable for a matrix that is diagonally dominant or positive definite.
template <class T, int Order, class Team>
GNOMON_INLINE detail::IndexOf<T> lu_without_pivoting(Matrix<T, Order, Order, Team>& a) {
  detail::IndexOf<T> status(0);
  GNOMON_UNROLL_ON_GPU
  for (int k = 0; k < a.rows(); ++k) detail::eliminate_below(a, k, status);
  return status;
}

/// Overwrites `b` with the solution, given what `lu_without_pivoting` left.
template <Form How = Form::plain, class T, int Order, int Count, class Team>
GNOMON_INLINE void lu_solve(const Matrix<T, Order, Order, Team>& factors, Matrix<T, Order, Count, Team>& b) {
  if constexpr (How == Form::plain) solve_triangular<Triangle::lower, How, Diagonal::unit>(factors, b);
  solve_triangular<Triangle::upper, How>(factors, b);
  if constexpr (How != Form::plain) solve_triangular<Triangle::lower, How, Diagonal::unit>(factors, b);
}

/// The same, given what `lu` left and returned.
template <Form How = Form::plain, class T, int Order, int Count, class Team>
GNOMON_INLINE void lu_solve(const Matrix<T, Order, Order, Team>& factors, const Pivots<T, Order, Team>& pivots,
                            Matrix<T, Order, Count, Team>& b) {
  if constexpr (How == Form::plain) permute_rows(b, pivots.order);
  lu_solve<How>(factors, b);
  if constexpr (How != Form::plain) permute_rows(b, inverse_permutation(pivots.order));
}

}  // namespace gnomon::device
