#pragma once

#include <gnomon/device/order.cuh>
#include <gnomon/device/solver/in_place/team.cuh>
#include <gnomon/device/solver/triangular.cuh>

namespace gnomon::device::in_place {

/// A matrix in memory. Transposing or conjugating it moves nothing, so one algorithm serves each side and triangle.
template <class T>
class View {
 public:
  GNOMON_INLINE View(T* data, int rows, int columns, int leading_dimension, Order order)
      : data_(data),
        rows_(rows),
        columns_(columns),
        row_stride_(order == Order::column_major ? 1 : leading_dimension),
        column_stride_(order == Order::column_major ? leading_dimension : 1),
        // Lanes follow the memory, unless that would leave most of them idle.
        lanes_go_down_(detail::smaller(rows, columns) < 8 ? rows >= columns : order == Order::column_major) {}

  [[nodiscard]] GNOMON_INLINE int rows() const { return rows_; }
  [[nodiscard]] GNOMON_INLINE int columns() const { return columns_; }

  GNOMON_INLINE T operator()(int i, int j) const { return as_seen(data_[i * row_stride_ + j * column_stride_]); }
  GNOMON_INLINE void set(int i, int j, const T& value) const {
    data_[i * row_stride_ + j * column_stride_] = as_seen(value);
  }

  GNOMON_INLINE void swap_rows(int one, int other, int column) const {
    const T held = (*this)(one, column);
    set(one, column, (*this)(other, column));
    set(other, column, held);
  }

  [[nodiscard]] GNOMON_INLINE View part(int first_row, int end_row, int first_column, int end_column) const {
    View made = *this;
    made.data_ += first_row * row_stride_ + first_column * column_stride_;
    made.rows_ = end_row - first_row;
    made.columns_ = end_column - first_column;
    return made;
  }
  [[nodiscard]] GNOMON_INLINE View rows(int first, int end) const { return part(first, end, 0, columns_); }
  /// What lies from element (i, j) on.
  [[nodiscard]] GNOMON_INLINE View from(int i, int j) const { return part(i, rows_, j, columns_); }

  [[nodiscard]] GNOMON_INLINE View conjugated(bool wanted = true) const {
    View made = *this;
    made.is_conjugate_ = is_conjugate_ != wanted;
    return made;
  }

  [[nodiscard]] GNOMON_INLINE View as(Form how) const {
    if (how == Form::plain) return *this;
    View made = conjugated(how == Form::adjoint);
    made.rows_ = detail::exchanged(made.columns_, rows_);
    made.row_stride_ = detail::exchanged(made.column_stride_, row_stride_);
    made.lanes_go_down_ = !lanes_go_down_;
    return made;
  }
  [[nodiscard]] GNOMON_INLINE View adjoint() const { return as(Form::adjoint); }
  [[nodiscard]] GNOMON_INLINE View transposed() const { return as(Form::transposed); }

  /// Calls visit(i, j) in one of the team's threads for each element, and waits for the team.
  template <class Team, class Visit>
  GNOMON_INLINE void for_each(const Team& team, const Visit& visit) const {
    team.spread_over_groups(0, lanes_go_down_ ? columns_ : rows_, [&](int outer) {
      team.spread_over_lanes(0, lanes_go_down_ ? rows_ : columns_,
                             [&](int inner) { visit(lanes_go_down_ ? inner : outer, lanes_go_down_ ? outer : inner); });
    });
    team.wait();
  }

  /// The same for the lower triangle of a square.
  template <class Team, class Visit>
  GNOMON_INLINE void for_each_lower(const Team& team, const Visit& visit) const {
    team.spread_over_groups(0, rows_, [&](int outer) {
      team.spread_over_lanes(lanes_go_down_ ? outer : 0, lanes_go_down_ ? rows_ : outer + 1,
                             [&](int inner) { visit(lanes_go_down_ ? inner : outer, lanes_go_down_ ? outer : inner); });
    });
    team.wait();
  }

 private:
  [[nodiscard]] GNOMON_INLINE T as_seen(const T& value) const {
    return is_conjugate_ ? detail::conjugate(value) : value;
  }

  T* data_;
  int rows_;
  int columns_;
  int row_stride_;
  int column_stride_;
  bool lanes_go_down_;
  bool is_conjugate_ = false;
};

template <class Team, class T>
GNOMON_INLINE void set_identity(const Team& team, const View<T>& a) {
  a.for_each(team, [&](int i, int j) { a.set(i, j, detail::number<T>(i == j ? 1 : 0)); });
}

}  // namespace gnomon::device::in_place
