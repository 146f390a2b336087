#pragma once

// Linear systems. A status is zero or the number, from 1, of the first bad pivot; the team's leader has it.

#include <gnomon/device/solver/in_place/view.cuh>

namespace gnomon::device::in_place {

/// Overwrites `b` with the solution for a triangle of `a` in the form `how`.
template <class Team, class T>
GNOMON_INLINE void solve_triangular(const Team& team, const View<T>& stored, Triangle which, Form how, Diagonal kind,
                                    const View<T>& b) {
  const View<T> a = stored.as(how);
  const bool lower = (which == Triangle::lower) == (how == Form::plain);
  const int order = b.rows();
  for (int step = 0; step < order; ++step) {
    const int k = lower ? step : order - 1 - step;
    if (kind == Diagonal::stored) {
      team.spread(0, b.columns(), [&](int j) { b.set(k, j, detail::Divisor<T>::of(a(k, k))(b(k, j))); });
      team.wait();
    }
    const int first = lower ? k + 1 : 0;
    const View<T> rest = b.rows(first, lower ? order : k);
    rest.for_each(team,
                  [&](int i, int j) { rest.set(i, j, detail::minus_product(rest(i, j), a(first + i, k), b(k, j))); });
  }
}

/// Overwrites the lower triangle with L, and leaves the rest alone. The adjoint of a matrix gets its U.
template <class Team, class T>
GNOMON_INLINE int cholesky(const Team& team, const View<T>& a) {
  using namespace detail;
  int status = 0;
  for (int k = 0; k < a.rows(); ++k) {
    const RealOf<T> pivot = real_part(a(k, k));
    status = noted(status, !is_finite(pivot) || pivot < least_normal<T>, k + 1);
    const RealOf<T> inverse = inverse_root(pivot);
    team.spread(k + 1, a.rows(), [&](int i) { a.set(i, k, a(i, k) * inverse); });
    team.wait();
    if (team.leads()) a.set(k, k, number<T>(square_root(pivot, inverse)));
    const View<T> rest = a.from(k + 1, k + 1);
    rest.for_each_lower(team, [&](int i, int j) {
      rest.set(i, j, minus_product(rest(i, j), a(k + 1 + i, k), conjugate(a(k + 1 + j, k))));
    });
  }
  return status;
}

template <class Team, class T>
GNOMON_INLINE void cholesky_solve(const Team& team, const View<T>& factor, const View<T>& b) {
  solve_triangular(team, factor, Triangle::lower, Form::plain, Diagonal::stored, b);
  solve_triangular(team, factor, Triangle::lower, Form::adjoint, Diagonal::stored, b);
}

/// The first row, from k on, with the largest element in column k.
template <class Team, class T>
GNOMON_INLINE int pivot_row(const Team& team, const View<T>& a, int k) {
  struct Candidate {
    detail::RealOf<T> size;
    int row;
  };
  const auto candidate = [&](int i) { return Candidate{detail::size(a(i, k)), i}; };
  const auto better = [](const Candidate& best, const Candidate& other) {
    return other.size > best.size || (other.size == best.size && other.row < best.row) ? other : best;
  };
  return team.reduce(k, a.rows(), Candidate{0, k}, candidate, better).row;
}

/// As LAPACK's getrf. It does not pivot if `exchanges` is null.
template <class Team, class T>
GNOMON_INLINE int lu(const Team& team, const View<T>& a, int* exchanges) {
  using namespace detail;
  int status = 0;
  for (int k = 0; k < smaller(a.rows(), a.columns()); ++k) {
    if (exchanges != nullptr) {
      const int row = pivot_row(team, a, k);
      team.wait();
      if (team.leads()) exchanges[k] = row + 1;
      team.spread(0, a.columns(), [&](int j) { a.swap_rows(k, row, j); });
      team.wait();
    }
    const T pivot = a(k, k);
    const bool is_zero = size(pivot) == 0;
    status = noted(status, is_zero, k + 1);
    const auto divisor = Divisor<T>::of(pivot);
    if (!is_zero) team.spread(k + 1, a.rows(), [&](int i) { a.set(i, k, divisor.exactly(a(i, k), pivot)); });
    team.wait();
    const View<T> rest = a.from(k + 1, k + 1);
    rest.for_each(team,
                  [&](int i, int j) { rest.set(i, j, minus_product(rest(i, j), a(k + 1 + i, k), a(k, k + 1 + j))); });
  }
  return status;
}

template <class Team, class T>
GNOMON_INLINE void lu_solve(const Team& team, const View<T>& factors, const int* exchanges, Form how,
                            const View<T>& b) {
  const bool plain = how == Form::plain;
  const auto exchange_rows = [&] {
    if (exchanges == nullptr) return;
    team.spread(0, b.columns(), [&](int j) {
      for (int step = 0; step < b.rows(); ++step) {
        const int k = plain ? step : b.rows() - 1 - step;
        b.swap_rows(k, exchanges[k] - 1, j);
      }
    });
    team.wait();
  };
  if (plain) {
    exchange_rows();
    solve_triangular(team, factors, Triangle::lower, how, Diagonal::unit, b);
  }
  solve_triangular(team, factors, Triangle::upper, how, Diagonal::stored, b);
  if (!plain) {
    solve_triangular(team, factors, Triangle::lower, how, Diagonal::unit, b);
    exchange_rows();
  }
}

/// Without pivoting, and with a thread for each column of `b`. `below` and `above` have Size - 1 elements.
template <int Size, class Team, class T>
GNOMON_INLINE int solve_tridiagonal(const Team& team, const T* below, const T* middle, const T* above,
                                    const View<T>& b) {
  using namespace detail;
  // The diagonals must not change. A thread keeps the pivot that begins each stretch, and works the others out again.
  constexpr int stretch = Size <= 256 ? 16 : 128;
  const auto next_pivot = [&](int i, const T& pivot) {
    return minus_product(middle[i + 1], Divisor<T>::of(pivot)(below[i]), above[i]);
  };
  int status = 0;
  team.spread(0, b.columns(), [&](int j) {
    T starts[divide_up(Size, stretch)];
    T pivot = middle[0];
    for (int i = 0; i < Size; ++i) {
      if (i % stretch == 0) starts[i / stretch] = pivot;
      status = noted(status, size(pivot) == 0, i + 1);
      if (i + 1 == Size) break;
      b.set(i + 1, j, minus_product(b(i + 1, j), Divisor<T>::of(pivot)(below[i]), b(i, j)));
      pivot = next_pivot(i, pivot);
    }
    for (int first = (Size - 1) / stretch * stretch; first >= 0; first -= stretch) {
      const int count = smaller(stretch, Size - first);
      T pivots[stretch];
      pivots[0] = starts[first / stretch];
      for (int i = 1; i < count; ++i) pivots[i] = next_pivot(first + i - 1, pivots[i - 1]);
      for (int i = first + count - 1; i >= first; --i) {
        const T known = i + 1 == Size ? b(i, j) : minus_product(b(i, j), above[i], b(i + 1, j));
        b.set(i, j, Divisor<T>::of(pivots[i - first])(known));
      }
    }
  });
  team.wait();
  return status;
}

}  // namespace gnomon::device::in_place
