// Triangular solves from exchanges, local products and local solves, so they need nothing of the transport.

#include <gnomon/layout.hpp>
#include <gnomon/linalg/dense_plan.hpp>
#include <gnomon/linalg/matmul.hpp>

#include "core/geometry.hpp"
#include "distributed/shares.hpp"
#include "distributed/solvers/tiles.hpp"

namespace gnomon::distributed {
namespace {

/// Indices from `first` up to `last`.
struct Span {
  std::int64_t first;
  std::int64_t last;
};

class Substitution {
 public:
  Substitution(Work& work, const Tiles& a, const Sweep& sweep, const Tiles& x)
      : work_(work),
        sweep_(sweep),
        goes_down_(sweep.is_lower != sweep.is_adjoint),
        order_(a.columns()),
        sides_(x.columns()),
        block_(a.tiling.block),
        a_(part(sweep.is_adjoint ? adjoint(a) : Operand(a), {0, order_}, {0, order_})),
        x_(part(Operand(x), {0, order_}, {0, sides_})) {}

  /// The matrix stays where it is. Each rank keeps what it has taken from its rows of x, until they are due.
  void for_few_sides() {
    const Dtype dtype = x_.local.dtype();
    const Array sums_room = work_.matrix(dtype, a_.local.shape()[0], sides_, true);
    const Array solved_room = work_.matrix(dtype, a_.local.shape()[1], sides_, true);
    const Region sums = beside(0, sums_room, false);
    const Region solved = beside(1, solved_room, false);
    work_.fill(sums_room, 0);
    work_.move(x_, beside(0, sums_room, true));
    const Array arrived = work_.matrix(dtype, block_ * std::ssize(holders(0, 0)), sides_, true);
    for_each_step(block_, [&](Span now, Span later) {
      const std::vector<int> row = holders(0, now.first);
      const std::vector<int> column = holders(1, now.first);
      const int owner = *std::ranges::find_first_of(row, column);
      const View due = writable(part(sums, now, {0, sides_}).local);
      const View found = writable(part(solved, now, {0, sides_}).local);
      const auto slot = [&](std::size_t place) {
        return arrived.sliced(0, static_cast<std::int64_t>(place) * block_, now.last - now.first);
      };
      pass(owner, row, due, slot, true);
      if (work_.rank == owner) {
        for (std::size_t place = 0; place < row.size(); ++place) {
          if (row[place] != owner) work_.step([&] { add_shares(work_.context, 1, slot(place), 1, due); });
        }
        solve(part(a_, now, now).local, due, found);
      }
      pass(owner, column, found, [&](std::size_t /*place*/) { return View(found); }, false);
      subtract(part(a_, later, now).local, found, part(sums, later, {0, sides_}).local);
    });
    work_.move(beside(1, solved_room, true), x_);
  }

  /// x stays where it is, and panels of the matrix come to it.
  void for_many_sides() {
    const Dtype dtype = x_.local.dtype();
    const std::int64_t width = block_ * std::max<std::int64_t>(std::min(256 / block_, order_ / block_ / 8), 1);
    const Array square_room = work_.matrix(dtype, width, width);
    const Array panel_room = work_.matrix(dtype, x_.local.shape()[0], width);
    const Array solved_room = work_.matrix(dtype, width, x_.local.shape()[1]);
    // Of a rank that has some columns of x: the indices in a span, all of them or those of its share.
    const auto wanted = [&](const Array& room, Span rows, bool own_rows, Span columns, bool own_columns) {
      const Region::Held held = [=, this](int rank) {
        const std::vector<Indices> own = x_.held(rank);
        const auto along = [&](Span span, bool is_own, std::size_t axis) {
          if (own[1].count() == 0) return Indices{};
          return is_own ? own[axis].within(span.first, span.last) : Indices{span.first, span.last};
        };
        return std::vector{along(rows, own_rows, 0), along(columns, own_columns, 1)};
      };
      const Spec spec = Spec::ordered(dtype, shape_of(held(work_.rank)), {1, 0}, room.device());
      return Region(held, {room.data(), spec});
    };
    for_each_step(width, [&](Span now, Span later) {
      const Region square = wanted(square_room, now, false, now, false);
      const Region panel = wanted(panel_room, later, true, now, false);
      Region solved = wanted(solved_room, now, false, {0, sides_}, true);
      work_.move(a_, square);
      work_.move(a_, panel);
      work_.move(x_, solved);
      solve(square.local, solved.local, writable(solved.local));
      solved.is_replicated = true;
      work_.move(solved, x_);
      subtract(panel.local, solved.local, part(x_, later, {0, sides_}).local);
    });
  }

 private:
  [[nodiscard]] Region part(const Region& region, Span rows, Span columns) const {
    return work_.within(work_.within(region, 0, rows.first, rows.last), 1, columns.first, columns.last);
  }

  void for_each_step(std::int64_t width, const std::function<void(Span now, Span later)>& step) const {
    const std::int64_t count = divide_up(order_, width);
    for (std::int64_t turn = 0; turn < count; ++turn) {
      const std::int64_t first = (goes_down_ ? turn : count - 1 - turn) * width;
      const std::int64_t last = std::min(first + width, order_);
      step({first, last}, goes_down_ ? Span{last, order_} : Span{0, first});
    }
  }

  /// The line of the grid that has a row of the matrix, or a column.
  [[nodiscard]] std::vector<int> holders(std::size_t axis, std::int64_t index) const {
    std::vector<int> ranks;
    for (int rank = 0; rank < work_.ranks.size(); ++rank) {
      if (a_.held(rank)[axis].within(index, index + 1).count() > 0) ranks.push_back(rank);
    }
    return ranks;
  }

  /// A row of x for each of a rank's rows of the matrix, or columns. With `once`, on the first line of the grid alone.
  [[nodiscard]] Region beside(std::size_t axis, const Array& room, bool once) const {
    const Region::Held held = [=, this](int rank) {
      const std::vector<Indices> own = a_.held(rank);
      return std::vector{!once || own[1 - axis].within(0, 1).count() > 0 ? own[axis] : Indices{}, Indices{0, sides_}};
    };
    return {held, room.sliced(0, 0, held(work_.rank)[0].count())};
  }

  /// Between the `own` of each rank in a line and the owner's slot for it. Both are dense.
  void pass(int owner, const std::vector<int>& line, const View& own, const std::function<View(std::size_t)>& slot,
            bool to_owner) const {
    std::vector<Message> messages;
    for (std::size_t place = 0; place < line.size(); ++place) {
      if (line[place] == owner) continue;
      if (work_.rank == owner) messages.push_back({line[place], slot(place).data(), own.spec().bytes()});
      if (work_.rank == line[place]) messages.push_back({owner, own.data(), own.spec().bytes()});
    }
    const std::vector<Message> none;
    const bool sends = (work_.rank == owner) != to_owner;
    work_.ranks.group().start(work_.context, sends ? messages : none, sends ? none : messages)();
  }

  void solve(const ConstView& square, const ConstView& b, const View& x) {
    if (x.size() == 0) return;
    work_.step([&] {
      const linalg::Triangle triangle = goes_down_ ? linalg::Triangle::lower : linalg::Triangle::upper;
      // The kernels for small matrices would be compiled for each shape.
      const linalg::DensePlan plan(work_.context, linalg::SolveOptions{.check_condition = false},
                                   {linalg::triangular(square, triangle, sweep_.has_unit_diagonal).spec(),
                                    b.spec(),
                                    {x.spec()},
                                    x.device().is_cuda() ? "cusolver" : ""});
      const Array status = gnomon::empty(work_.context, plan.statuses());
      plan.execute_unchecked(work_.context, {square, b}, {x}, status);
    });
  }

  /// c -= a b
  void subtract(const ConstView& a, const ConstView& b, const ConstView& c) {
    if (a.size() == 0 || c.size() == 0) return;
    work_.step([&] {
      const linalg::MatmulOperands operands{.a = a, .b = b, .c = c, .alpha = -1, .beta = 1};
      linalg::MatmulSpecs specs = operands.specs();
      specs.d = c.spec();
      linalg::MatmulPlan(work_.context, specs).execute(work_.context, operands, writable(c));
    });
  }

  Work& work_;
  Sweep sweep_;
  bool goes_down_;
  std::int64_t order_;
  std::int64_t sides_;
  std::int64_t block_;
  Region a_;
  Region x_;
};

}  // namespace

void substitute(Work& work, const Tiles& a, const Sweep& sweep, const Tiles& x) {
  if (a.columns() == 0 || x.columns() == 0) return;
  Substitution substitution(work, a, sweep, x);
  if (x.columns() <= std::clamp<std::int64_t>(a.columns() / 8, 1, 32)) {
    substitution.for_few_sides();
  } else {
    substitution.for_many_sides();
  }
  work.settle();
}

}  // namespace gnomon::distributed
