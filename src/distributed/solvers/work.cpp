#include "distributed/solvers/work.hpp"

#include <gnomon/distributed/redistribute.hpp>
#include <gnomon/layout.hpp>

#include "core/geometry.hpp"
#include "core/log.hpp"
#include "core/promotion.hpp"
#include "distributed/exchange.hpp"
#include "distributed/shares.hpp"

namespace gnomon::distributed {

Region::Region(const Operand& whole)
    : held([distribution = whole.distribution](int rank) {
        const std::span<const Indices> own = distribution.indices(rank);
        return std::vector{own[0], own.size() > 1 ? own[1] : Indices{0, 1}};
      }),
      local(whole.local.shape().size() > 1 ? whole.local
                                           : whole.local.broadcast({1, whole.local.size()}).permuted({1, 0})),
      is_replicated(whole.distribution.is_replicated()) {}

void Work::agree(const std::function<std::string()>& check) const {
  ranks.agree(operation, [&] {
    require_context(ranks, context);
    return check();
  });
}

void Work::warn(const std::string& message) const {
  std::exception_ptr failure;
  try {
    gnomon::warn(text("{}: {}", operation, message));
  } catch (...) {
    failure = std::current_exception();
  }
  try {
    ranks.group().settle(operation, failure, {});
  } catch (const Error&) {
    std::rethrow_exception(failure ? failure : std::current_exception());
  }
}

Array Work::matrix(Dtype dtype, std::int64_t rows, std::int64_t columns, bool by_rows) {
  Array array;
  together([&] {
    const Dims room{std::max<std::int64_t>(rows, 1), std::max<std::int64_t>(columns, 1)};
    array = gnomon::empty(context, Spec::ordered(dtype, room, by_rows ? Dims{0, 1} : Dims{1, 0}, context.device()))
                .sliced(0, 0, rows)
                .sliced(1, 0, columns);
  });
  return array;
}

Region Work::within(const Region& region, int axis, std::int64_t first, std::int64_t last) const {
  const auto along = static_cast<std::size_t>(axis);
  const Indices own = region.held(rank)[along];
  const std::int64_t count = own.within(first, last).count();
  Region part = region;
  part.local = region.local.sliced(axis, count > 0 ? own.count_before(first) : 0, count);
  part.held = [=, held = region.held](int other) {
    std::vector<Indices> both = held(other);
    both[along] = both[along].within(first, last);
    return both;
  };
  return part;
}

void Work::move(const Region& from, const Region& to) {
  std::optional<Exchange> exchange;
  Array packed;
  together([&] {
    Exchange::Side source(from.held, from.local.spec());
    source.is_replicated = from.is_replicated;
    exchange.emplace(ranks, source, Exchange::Side(to.held, to.local.spec()), true);
    packed = scratch(context, exchange->workspace_bytes());
  });
  exchange->start(context, from.local, writable(to.local), packed.data(), attempt_)();
}

void Work::move_all(const Operand& from, const Operand& to) {
  const Dims& shape = to.distribution.shape();
  const std::int64_t columns = shape.size() > 1 ? shape[1] : 1;
  const bool is_large = shape[0] * columns / ranks.size() > 1 << 16 && from.distribution != to.distribution;
  const std::int64_t width = divide_up(columns, is_large ? 8 : 1);
  for (std::int64_t first = 0; first < columns; first += width)
    move(within(from, 1, first, first + width), within(to, 1, first, first + width));
  settle();
}

void Work::fill(const ConstView& local, double value) {
  if (local.size() == 0) return;
  step([&] {
    const Array number = gnomon::zeros(context, local.dtype(), {});
    if (value != 0) copy(context, view(&value, {}), number);
    copy(context, number.broadcast(local.shape()), writable(local));
  });
}

void copy_numbers(const Context& context, const std::vector<std::complex<double>>& numbers, const View& matrix) {
  const Dims& shape = matrix.shape();
  const ConstView real_parts = view(reinterpret_cast<const double*>(numbers.data()), shape, {2 * shape[1], 2});
  copy(context, is_complex(matrix.dtype()) ? view(numbers, shape) : real_parts, matrix);
}

Operand conjugated(const Operand& matrix) {
  return {is_complex(matrix.local.dtype()) ? matrix.local.conjugated() : matrix.local, matrix.distribution};
}

Operand adjoint(const Operand& matrix) { return conjugated(transposed(matrix)); }

std::string checked_matrix(const Work& work, const char* name, const Operand& matrix, bool is_square) {
  const Dims& shape = matrix.distribution.shape();
  if (shape.size() != 2 || (is_square && shape[0] != shape[1]))
    fail<ValueError>("{} is {}; expected a {}matrix", name, shape, is_square ? "square " : "");
  return checked_share(work.ranks, name, matrix.spec());
}

std::string checked_result(const Work& work, const char* name, const Operand& result, Dtype dtype, const Dims& shape) {
  if (result.distribution.shape() != shape)
    fail<ValueError>("{} is {}; expected {}", name, result.distribution.shape(), shape);
  if (result.local.dtype() != dtype) fail<TypeError>("{} is {}; expected {}", name, result.local.dtype(), dtype);
  require_writable(work.operation, name, result.local.spec());
  return checked_share(work.ranks, name, result.spec());
}

std::string checked_sides(const Work& work, const Operand& b, const Operand& x, Dtype dtype, const Dims& shape) {
  Dims sides = b.distribution.shape();
  if (sides.size() > 2 || sides[0] != shape[0])
    fail<ValueError>("b is {}; expected a vector or a matrix with {} rows", sides, shape[0]);
  if (is_floating(b.local.dtype()) && working_dtype(dtype, b.local.dtype()) != dtype)
    fail<TypeError>("b is {}, but the factors are {}; ask for factors of a dtype that holds it", b.local.dtype(),
                    dtype);
  sides[0] = shape[1];
  const std::string words = checked_share(work.ranks, "b", b.spec());
  return words + checked_result(work, "x", x, dtype, sides);
}

Dtype checked_dtype(Dtype matrix, std::optional<Dtype> wanted) {
  const Dtype dtype = wanted.value_or(working_dtype(matrix, matrix));
  if (dtype != accumulator_for(dtype))
    fail<TypeError>("the dtype is {}; expected float32, float64, complex64 or complex128", dtype);
  if (is_floating(matrix) && working_dtype(matrix, dtype) != dtype)
    fail<TypeError>("a is {}, but the factors are {}; ask for factors of a dtype that holds it", matrix, dtype);
  return dtype;
}

Distribution distribution_like(const Distribution& operand, const Dims& shape) {
  if (shape == operand.shape()) return operand;
  if (operand.is_replicated()) return Distribution::replicated(shape, operand.ranks());
  const auto& made = operand.recipe();
  if (!made || shape.size() != operand.shape().size()) return Distribution::slabs(shape, operand.ranks());
  return made->block.empty() ? Distribution::blocks(shape, made->grid, made->first)
                             : Distribution::block_cyclic(shape, made->grid, made->block, made->first);
}

}  // namespace gnomon::distributed
