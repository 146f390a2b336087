#pragma once

// Symmetric indefinite factors, by the method of Bunch and Kaufman.

#include <gnomon/device/solver/triangular.cuh>

namespace gnomon::device {

/// The rest of P a P^T = L D L^H, or L D L^T. D has blocks of order 1 and 2.
template <class T, int Order, class Team = ThreadTeam>
struct Blocks {
  /// Row i of L is row `order[i]` of the matrix.
  Vector<detail::IndexOf<T>, Order, Team> order;
  /// What D has under its diagonal.
  Vector<T, Order, Team> below;
  bool is_hermitian;
  detail::IndexOf<T> status;
};

namespace detail {

/// (1 + sqrt(17)) / 8 bounds the growth best.
inline constexpr double pivot_share = 0.6403882032022076;

template <class T>
GNOMON_INLINE T mirror_of(bool is_hermitian, const T& element) {
  return is_hermitian ? conjugate(element) : element;
}

/// Solves with a block of order 2. Dividing first keeps products in range.
template <class T>
class BlockInverse {
 public:
  GNOMON_INLINE BlockInverse(const T& top, const T& above, const T& below, const T& bottom)
      : by_above_(Divisor<T>::of(above)),
        by_below_(Divisor<T>::of(below)),
        top_(by_above_(top)),
        bottom_(by_below_(bottom)),
        scale_(reciprocal(top_ * bottom_ - number<T>(1))) {}

  GNOMON_INLINE void solve(T& first, T& second) const {
    const T one = by_above_(first);
    const T other = by_below_(second);
    first = (bottom_ * one - other) * scale_;
    second = (top_ * other - one) * scale_;
  }

 private:
  Divisor<T> by_above_;
  Divisor<T> by_below_;
  T top_;
  T bottom_;
  T scale_;
};

/// The `value(slot)` of the one row for which `holds(slot)`, or zero.
template <class Like, class Holds, class Value>
GNOMON_INLINE auto value_where(const Like& like, const Holds& holds, const Value& value) {
  decltype(value(0)) found{};
  for_rows(like, 0, like.rows(), [&](int slot) { found = choose(holds(slot), value(slot), found); });
  return sum_over(like.team(), found);
}

/// Rows and columns stay where they are, and only their places are exchanged.
template <class T, int Order, class Team>
class LdlByPlaces {
  using Real = RealOf<T>;
  using Index = IndexOf<T>;
  using Column = Vector<T, Order, Team>;

 public:
  GNOMON_INLINE LdlByPlaces(Matrix<T, Order, Order, Team>& a, Blocks<T, Order, Team>& blocks)
      : a_(a), blocks_(blocks), places_(a.template new_column<Index>()) {}

  GNOMON_INLINE void factor() {
    places_.for_each([](int i, int /*column*/, Index& place) { place = Index(i); });
    GNOMON_KEEP_LOOP
    for (Index k(0); a_.team().any(k < Index(a_.rows()));) k = eliminate_from(k) + Index(1);
    blocks_.order = inverse_permutation(places_);
    permute_rows(blocks_.below, blocks_.order);
    for (int side = 0; side < 2; ++side) {
      permute_rows(a_, blocks_.order);
      transpose_in_place<Form::transposed>(a_);
    }
  }

 private:
  [[nodiscard]] GNOMON_INLINE Index row_at(const Index& place) const {
    return value_where(
        a_, [&](int slot) { return places_(slot) == place; }, [&](int slot) { return Index(a_.row(slot)); });
  }

  [[nodiscard]] GNOMON_INLINE T element_of(const Column& column, const Index& row) const {
    return value_where(
        a_, [&](int slot) { return Index(a_.row(slot)) == row; }, [&](int slot) { return column(slot); });
  }

  [[nodiscard]] GNOMON_INLINE Column column_at(const Index& which) const {
    Column column = a_.new_column();
    a_.for_each([&](int i, int j, const T& element) {
      const T held = blocks_.is_hermitian && i == j ? number<T>(real_part(element)) : element;
      column(i / Team::size) = choose(which == Index(j), held, column(i / Team::size));
    });
    return column;
  }

  /// The largest magnitude from place `k` on, apart from that of one row.
  [[nodiscard]] GNOMON_INLINE Real peak(const Column& column, const Index& k, const Index& skipped) const {
    Real largest(0);
    for_rows(a_, 0, a_.rows(), [&](int slot) {
      const auto is_left_out = places_(slot) < k || Index(a_.row(slot)) == skipped;
      largest = greater_of(choose(is_left_out, Real(0), size(column(slot))), largest);
    });
    return greatest_over(a_.team(), largest);
  }

  /// The first place after `k` that has this magnitude.
  [[nodiscard]] GNOMON_INLINE Index place_of(const Column& column, const Index& k, const Real& magnitude) const {
    const auto lesser = [](const Index& one, const Index& other) { return choose(one < other, one, other); };
    Index first(a_.rows() - 1);
    for_rows(a_, 0, a_.rows(), [&](int slot) {
      first = choose(places_(slot) > k && size(column(slot)) == magnitude, lesser(places_(slot), first), first);
    });
    return a_.team().reduce(first, lesser);
  }

  /// Returns the last place of the block. Past the end of the matrix it changes nothing.
  GNOMON_INLINE Index eliminate_from(const Index& k) {
    const Real share(static_cast<PartOf<T>>(pivot_share));
    Index first = row_at(k);
    Column one = column_at(first);
    const Real corner = size(element_of(one, first));
    const Real down = peak(one, k, first);
    const Index place = place_of(one, k, down);
    const Index second = row_at(place);
    Column other = column_at(second);
    const Real across = peak(other, k, second);
    const T bottom = element_of(other, second);
    const auto moves =
        corner < share * down && (corner == Real(0) || corner < share * down * Divisor<Real>::of(across)(down));
    const auto is_wide = moves && size(bottom) < share * across;
    const Index last = choose(is_wide, k + Index(1), k);
    first = choose(moves && !is_wide, second, first);
    for_rows(a_, 0, a_.rows(), [&](int slot) {
      const Index was = places_(slot);
      places_(slot) = choose(moves && was == place, last, choose(moves && was == last, place, was));
      one(slot) = choose(moves && !is_wide, other(slot), one(slot));
    });

    const T top = element_of(one, first);
    const T below = element_of(one, second);
    const auto is_zero = size(top) == Real(0);
    blocks_.status =
        choose(blocks_.status == Index(0) && is_zero && !is_wide && k < Index(a_.rows()), k + Index(1), blocks_.status);
    const BlockInverse<T> by_block(top, mirrored(below), below, bottom);
    const auto by_top = Divisor<T>::of(top);
    auto multipliers = a_.template new_column<Pair<T>>();
    auto pivot_rows = a_.template new_column<Pair<T>>();
    for_rows(a_, 0, a_.rows(), [&](int slot) {
      const auto is_later = places_(slot) > last;
      const Pair<T> row{choose(is_later, mirrored(one(slot)), T{}),
                        choose(is_later && is_wide, mirrored(other(slot)), T{})};
      Pair<T> solved = row;
      by_block.solve(solved.first, solved.second);
      solved.first = choose(is_wide, solved.first, choose(is_zero, T{}, by_top.exactly(row.first, top)));
      multipliers(slot) = {mirrored(solved.first), choose(is_wide, mirrored(solved.second), T{})};
      pivot_rows(slot) = row;
      blocks_.below(slot) = choose(is_wide && places_(slot) == k, below, blocks_.below(slot));
    });
    update(k, first, choose(is_wide, second, Index(-1)), top, bottom, multipliers, pivot_rows);
    return last;
  }

  /// The columns of the block, `first` and `second`, get L and the diagonal of D.
  template <class Pairs>
  GNOMON_INLINE void update(const Index& k, const Index& first, const Index& second, const T& top, const T& bottom,
                            const Pairs& multipliers, const Pairs& pivot_rows) {
    const auto shared = share_column(pivot_rows);
    GNOMON_UNROLL_ON_GPU
    for (int j = 0; j < a_.columns(); ++j) {
      const Pair<T> above = shared[j];
      for_rows(a_, 0, a_.rows(), [&](int slot) {
        const Pair<T>& own = multipliers(slot);
        const bool is_diagonal = a_.row(slot) == j;
        T element = minus_product(minus_product(a_(slot, j), own.first, above.first), own.second, above.second);
        element = choose(first == Index(j), is_diagonal ? top : own.first, element);
        element = choose(second == Index(j), is_diagonal ? bottom : own.second, element);
        a_(slot, j) = choose(places_(slot) < k, a_(slot, j), element);
      });
    }
  }

  [[nodiscard]] GNOMON_INLINE T mirrored(const T& element) const { return mirror_of(blocks_.is_hermitian, element); }

  Matrix<T, Order, Order, Team>& a_;
  Blocks<T, Order, Team>& blocks_;
  Vector<Index, Order, Team> places_;
};

/// Calls `visit(slot, partner, beside)` for each row of D: the other row of its block, or itself, and its element in
/// that column.
template <class T, int Order, class Team, class Visit>
GNOMON_INLINE void for_block_rows(const Vector<T, Order, Team>& below, bool is_hermitian, const Visit& visit) {
  using Index = IndexOf<T>;
  auto before = below;
  shift_rows(before, -1);
  for_rows(below, 0, below.rows(), [&](int slot) {
    const int i = below.row(slot);
    const T left = i > 0 ? before(slot) : T{};
    const auto is_top = size(below(slot)) != RealOf<T>(0);
    visit(slot, choose(is_top, Index(i + 1), choose(size(left) != RealOf<T>(0), Index(i - 1), Index(i))),
          choose(is_top, mirror_of(is_hermitian, below(slot)), left));
  });
}

/// With L, D and L's mirror alone, leaving out the exchanges.
template <class T, int Order, int Count, class Team>
GNOMON_INLINE void ldl_substitute(const Matrix<T, Order, Order, Team>& factors, const Vector<T, Order, Team>& below,
                                  bool is_hermitian, Matrix<T, Order, Count, Team>& b) {
  solve_triangular<Triangle::lower, Form::plain, Diagonal::unit>(factors, b);
  const auto pivots = diagonal(factors);
  auto partners = factors.template new_column<IndexOf<T>>();
  auto besides = factors.new_column();
  for_block_rows(below, is_hermitian, [&](int slot, const IndexOf<T>& partner, const T& beside) {
    partners(slot) = partner;
    besides(slot) = beside;
  });
  auto others = pivots;
  permute_rows(others, partners);
  auto opposite = factors.new_column();
  GNOMON_UNROLL_ON_GPU
  for (int j = 0; j < b.columns(); ++j) {
    for_slots(b, [&](int slot) { opposite(slot) = b(slot, j); });
    permute_rows(opposite, partners);
    for_rows(b, 0, b.rows(), [&](int slot) {
      // Each row takes itself for the top of its block.
      T solved = b(slot, j);
      BlockInverse<T>(pivots(slot), besides(slot), mirror_of(is_hermitian, besides(slot)), others(slot))
          .solve(solved, opposite(slot));
      solved = choose(size(besides(slot)) == RealOf<T>(0), Divisor<T>::of(pivots(slot))(b(slot, j)), solved);
      b(slot, j) = mirror_of(is_hermitian, solved);
    });
  }
  solve_triangular<Triangle::lower, Form::transposed, Diagonal::unit>(factors, b);
  b.for_each([&](int, int, T& element) { element = mirror_of(is_hermitian, element); });
}

}  // namespace detail

/// Overwrites a Hermitian or symmetric matrix that is given whole with the diagonal of D and, below it, L, whose own
/// diagonal is ones. It pivots as LAPACK's sytrf does for a lower triangle.
template <class T, int Order, class Team>
GNOMON_INLINE Blocks<T, Order, Team> ldl(Matrix<T, Order, Order, Team>& a, bool is_hermitian = true) {
  using Index = detail::IndexOf<T>;
  Blocks<T, Order, Team> blocks{a.template new_column<Index>(), a.new_column(), is_hermitian, Index(0)};
  detail::LdlByPlaces<T, Order, Team>(a, blocks).factor();
  return blocks;
}

/// Overwrites `b` with the solution, given what `ldl` left and returned.
template <class T, int Order, int Count, class Team>
GNOMON_INLINE void ldl_solve(const Matrix<T, Order, Order, Team>& factors, const Blocks<T, Order, Team>& blocks,
                             Matrix<T, Order, Count, Team>& b) {
  permute_rows(b, blocks.order);
  detail::ldl_substitute(factors, blocks.below, blocks.is_hermitian, b);
  permute_rows(b, inverse_permutation(blocks.order));
}

}  // namespace gnomon::device
