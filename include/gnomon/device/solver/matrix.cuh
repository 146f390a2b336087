#pragma once

#include <gnomon/device/solver/team.cuh>

namespace gnomon::device {

/// Which of a matrix, its transpose and its conjugate transpose is meant.
enum class Form : unsigned char { plain, transposed, adjoint };

/// A matrix in the registers of a team. Thread t holds rows t, t + Team::size and so on, each in a *slot*.
/// Slots past the last row hold zeros.
template <class T, int Rows, int Columns, class Team = ThreadTeam>
class Matrix {
  static_assert(Rows > 0 && Columns > 0 && Rows < 65536, "a matrix has 1 to 65535 rows, and at least one column");

 public:
  using value_type = T;
  static constexpr int most_slots = detail::divide_up(Rows, Team::size);

  /// Zeros. The extents count only for a team that sizes its matrices at run time.
  GNOMON_INLINE explicit Matrix(const Team& team = Team(), int rows = Rows, int columns = Columns)
      : team_(team), rows_(rows), columns_(columns) {
    GNOMON_UNROLL_ON_GPU
    for (int slot = 0; slot < slots(); ++slot) {
      GNOMON_UNROLL_ON_GPU
      for (int j = 0; j < this->columns(); ++j) held_[slot][j] = T{};
    }
  }

  [[nodiscard]] GNOMON_INLINE const Team& team() const { return team_; }
  [[nodiscard]] GNOMON_INLINE int rows() const { return Team::sizes_at_run_time ? rows_ : Rows; }
  [[nodiscard]] GNOMON_INLINE int columns() const {
    return Team::sizes_at_run_time && Columns > 1 ? columns_ : Columns;
  }
  [[nodiscard]] GNOMON_INLINE int slots() const { return Team::sizes_at_run_time ? rows_ : most_slots; }
  /// The row that this thread has in `slot`.
  [[nodiscard]] GNOMON_INLINE int row(int slot) const { return slot * Team::size + team_.rank(); }

  /// To stay in registers, both indices must be known once loops are unrolled.
  GNOMON_INLINE T& operator()(int slot, int column = 0) { return held_[slot][column]; }
  GNOMON_INLINE const T& operator()(int slot, int column = 0) const { return held_[slot][column]; }

  /// Calls `visit(row, column, element)` for what this thread holds.
  template <class Visit>
  GNOMON_INLINE void for_each(const Visit& visit) {
    GNOMON_UNROLL_ON_GPU
    for (int slot = 0; slot < slots(); ++slot) {
      if (row(slot) >= rows()) continue;
      GNOMON_UNROLL_ON_GPU
      for (int j = 0; j < columns(); ++j) visit(row(slot), j, held_[slot][j]);
    }
  }

  /// From and to any memory, by default in row-major order.
  GNOMON_INLINE void load(const T* memory, int row_stride = Columns, int column_stride = 1) {
    for_each([&](int i, int j, T& element) { element = memory[i * row_stride + j * column_stride]; });
  }
  GNOMON_INLINE void store(T* memory, int row_stride = Columns, int column_stride = 1) {
    for_each([&](int i, int j, const T& element) { memory[i * row_stride + j * column_stride] = element; });
  }

  /// Zeros, one for each row.
  template <class Element = T>
  [[nodiscard]] GNOMON_INLINE Matrix<Element, Rows, 1, Team> new_column() const {
    return Matrix<Element, Rows, 1, Team>(team_, rows());
  }

 private:
  // In memory, rows that lie a power of two apart would share the same few sets of the cache.
  static constexpr int padding = Team::sizes_at_run_time && Columns > 1 ? 1 : 0;

  Team team_;
  int rows_;
  int columns_;
  T held_[most_slots][Columns + padding];
};

template <class T, int Size, class Team = ThreadTeam>
using Vector = Matrix<T, Size, 1, Team>;

namespace detail {

/// Calls `visit(slot)` for this thread's rows from `first` to before `end`.
template <class T, int Rows, int Columns, class Team, class Visit>
GNOMON_INLINE void for_rows(const Matrix<T, Rows, Columns, Team>& a, int first, int end, const Visit& visit) {
  GNOMON_UNROLL_ON_GPU
  for (int slot = first / Team::size; slot < divide_up(end, Team::size); ++slot) {
    if (Team::size == 1 || (a.row(slot) >= first && a.row(slot) < end)) visit(slot);
  }
}

/// Calls `visit(slot)` for every slot, whether or not it holds a row.
template <class Like, class Visit>
GNOMON_INLINE void for_slots(const Like& like, const Visit& visit) {
  GNOMON_UNROLL_ON_GPU
  for (int slot = 0; slot < like.slots(); ++slot) visit(slot);
}

/// Lets the team read a column of which each thread has `value(slot)`, until it next exchanges anything.
/// A value may be worked out when it is read, so it must not change until then.
template <class T, class Team, class Value>
class SharedColumn {
 public:
  GNOMON_INLINE SharedColumn(const Team& team, int slots, const Value& value) : value_(value), slots_(slots) {
    if constexpr (Team::uses_memory) {
      memory_ = team.template publish<T>([&](T* memory) {
        GNOMON_UNROLL_ON_GPU
        for (int slot = 0; slot < slots; ++slot) memory[slot * Team::size + team.rank()] = value(slot);
      });
    }
  }

  /// For a row that is known once loops are unrolled.
  GNOMON_INLINE T operator[](int row) const {
    if constexpr (Team::uses_memory) {
      return memory_[row];
    } else {
      return Team::from(value_(row / Team::size), row % Team::size);
    }
  }

  /// For any row, which may differ among the threads.
  template <class Index>
  GNOMON_INLINE T pick(const Index& row) const {
    if constexpr (Team::uses_memory) {
      return memory_[row];
    } else {
      T picked{};
      GNOMON_UNROLL_ON_GPU
      for (int slot = 0; slot < slots_; ++slot) {
        if constexpr (Team::size == 1) {
          picked = choose(row == Index(slot), value_(slot), picked);
        } else {
          picked = choose(row / Team::size == slot, Team::from(value_(slot), row), picked);
        }
      }
      return picked;
    }
  }

 private:
  Value value_;
  int slots_;
  const T* memory_ = nullptr;
};

/// `like` is a matrix with as many rows.
template <class T, int Rows, int Columns, class Team, class Value>
GNOMON_INLINE auto share_column(const Matrix<T, Rows, Columns, Team>& like, const Value& value) {
  return SharedColumn<decltype(value(0)), Team, Value>(like.team(), like.slots(), value);
}

template <class Column>
GNOMON_INLINE auto share_column(const Column& column) {
  return share_column(column, [&column](int slot) { return column(slot); });
}

/// The same for a row of which the thread of rank `owner` has `value(j)`, from `first` to before `end`.
template <bool IsPivot = false, class Team, class Value>
GNOMON_INLINE auto share_row(const Team& team, int owner, [[maybe_unused]] int first, [[maybe_unused]] int end,
                             const Value& value) {
  if constexpr (Team::uses_memory || (IsPivot && Team::publishes_pivots)) {
    using T = decltype(value(0));
    const T* memory = team.template publish<T>([&](T* row) {
      if (team.rank() != owner) return;
      GNOMON_UNROLL_ON_GPU
      for (int j = first; j < end; ++j) row[j] = value(j);
    });
    return [memory](int j) { return memory[j]; };
  } else {
    return [value, owner](int j) { return Team::from(value(j), owner); };
  }
}

template <class T, int Rows, class Team>
GNOMON_INLINE void set_row(Vector<T, Rows, Team>& column, int row, const T& value) {
  T& held = column(row / Team::size);
  held = choose(column.team().rank() == row % Team::size, value, held);
}

}  // namespace detail

/// Ones on the diagonal, and zeros elsewhere.
template <class T, int Rows, int Columns, class Team>
GNOMON_INLINE void set_identity(Matrix<T, Rows, Columns, Team>& a) {
  a.for_each([](int i, int j, T& element) { element = detail::number<T>(i == j ? 1 : 0); });
}

/// Element (i, i) for each row i that has one, and zero for the others.
template <class T, int Rows, int Columns, class Team>
GNOMON_INLINE Vector<T, Rows, Team> diagonal(const Matrix<T, Rows, Columns, Team>& a) {
  auto found = a.new_column();
  GNOMON_UNROLL_ON_GPU
  for (int i = 0; i < detail::smaller(a.rows(), a.columns()); ++i) detail::set_row(found, i, a(i / Team::size, i));
  return found;
}

/// The transpose, or the conjugate transpose.
template <Form How = Form::adjoint, class T, int Rows, int Columns, class Team>
GNOMON_INLINE Matrix<T, Columns, Rows, Team> transpose(const Matrix<T, Rows, Columns, Team>& a) {
  static_assert(How != Form::plain, "a transpose is Form::transposed or Form::adjoint");
  Matrix<T, Columns, Rows, Team> turned(a.team(), a.columns(), a.rows());
  GNOMON_UNROLL_ON_GPU
  for (int j = 0; j < a.columns(); ++j) {
    const auto column = detail::share_column(a, [&](int slot) { return a(slot, j); });
    GNOMON_UNROLL_ON_GPU
    for (int i = 0; i < a.rows(); ++i) {
      T& held = turned(j / Team::size, i);
      held = detail::choose(a.team().rank() == j % Team::size, detail::conjugate < How == Form::adjoint > (column[i]),
                            held);
    }
  }
  return turned;
}

template <Form How = Form::adjoint, class T, int Order, class Team>
GNOMON_INLINE void transpose_in_place(Matrix<T, Order, Order, Team>& a) {
  if constexpr (Team::rearranges) {
    a.team().transpose(a);
  } else if constexpr (Team::size == 1) {
    a.for_each([&](int i, int j, T& element) {
      if (j < i) element = detail::exchanged(a(j, i), element);
    });
  } else {
    a = transpose<Form::transposed>(a);
  }
  if constexpr (How == Form::adjoint) a.for_each([](int, int, T& element) { element = detail::conjugate(element); });
}

/// Row i becomes what row `order[i]` was.
template <class T, class Index, int Rows, int Columns, class Team>
GNOMON_INLINE void permute_rows(Matrix<T, Rows, Columns, Team>& a, const Vector<Index, Rows, Team>& order) {
  if constexpr (Team::rearranges && Columns > 1) {
    a.team().permute_rows(a, order);
  } else {
    auto before = a.new_column();
    GNOMON_UNROLL_ON_GPU
    for (int j = 0; j < a.columns(); ++j) {
      detail::for_slots(a, [&](int slot) { before(slot) = a(slot, j); });
      const auto column = detail::share_column(before);
      detail::for_slots(
          a, [&](int slot) { a(slot, j) = detail::choose(a.row(slot) < a.rows(), column.pick(order(slot)), T{}); });
    }
  }
}

/// Row i becomes what row i + `distance` was, or the nearest one that there is.
template <class T, int Rows, class Team>
GNOMON_INLINE void shift_rows(Vector<T, Rows, Team>& column, int distance) {
  using namespace detail;
  auto order = column.template new_column<IndexOf<T>>();
  order.for_each([&](int i, int /*column*/, IndexOf<T>& row) {
    row = IndexOf<T>(larger(smaller(i + distance, column.rows() - 1), 0));
  });
  permute_rows(column, order);
}

/// The permutation that undoes `order`.
template <class Index, int Rows, class Team>
GNOMON_INLINE Vector<Index, Rows, Team> inverse_permutation(const Vector<Index, Rows, Team>& order) {
  using detail::choose;
  auto inverse = order.new_column();
  const auto shared = detail::share_column(order);
  GNOMON_UNROLL_ON_GPU
  for (int i = 0; i < order.rows(); ++i) {
    const Index source = shared[i];
    GNOMON_UNROLL_ON_GPU
    for (int slot = 0; slot < order.slots(); ++slot)
      inverse(slot) = choose(source == Index(order.row(slot)), Index(i), inverse(slot));
  }
  return inverse;
}

}  // namespace gnomon::device
