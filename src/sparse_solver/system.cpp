#include "sparse_solver/system.hpp"

#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

#include "core/log.hpp"
#include "sparse_solver/ordering/ordering.hpp"

namespace gnomon::sparse::direct {

System::System(const Context& context, const Problem& problem, std::span<const Piece> pieces)
    : matrix(context, problem, pattern_of(context, problem, pieces)) {
  matrix.take(context, pieces);
}

void System::factorize(const Context& context, const FactorizationOptions& options) {
  options_ = options;
  is_transpose_current_ = false;
  factors.expire(options);
  matrix.require_as_stated();
  matrix.require_factorable();
  factors.factorized(context);
}

SolveReport System::solve(const Context& context, const ConstView& b, const View& x, const SolveOptions& options) {
  const auto with = [&](Factors& own, const Route& route) {
    return own.solve(context, route, b, x, options.max_refinement_steps);
  };
  if (options.form == linalg::Form::plain) return with(factors, {matrix}).value();
  const Problem& problem = matrix.problem;
  if (!transpose_) {
    transpose_.emplace(context, problem, transposed(matrix.pattern));
    transpose_factors_.emplace(*transpose_, own_ordering);
  }
  Factors& spare = transpose_factors_.value();
  if (!is_transpose_current_) {
    transpose_->mirror(context, matrix);
    spare.expire(options_);
    is_transpose_current_ = true;
  }
  const std::optional<SolveReport> report = with(factors, {*transpose_, problem.is_general(), problem.is_hermitian()});
  return report ? *report : with(spare, {*transpose_}).value();
}

LogDeterminant System::determinant(const Context& context) {
  LogDeterminant found = factors.determinant(context);
  const Array exponents = on_host(context, matrix.exponents);
  const auto total = std::accumulate(exponents.data<int>(), exponents.data<int>() + exponents.size(), std::int64_t{0});
  found.logarithm += static_cast<double>(total) * std::numbers::ln2;
  if (matrix.problem.is_hermitian()) found.sign = found.sign.real() < 0 ? -1 : 1;
  return found;
}

Array System::detail(const Context& context, Detail which) {
  constexpr std::array names{"order of rows",         "order of columns",         "matching",
                             "pivoted order of rows", "pivoted order of columns", "diagonal of the factors",
                             "scales of the rows",    "scales of the columns"};
  const Problem& problem = matrix.problem;
  Engine& engine = which < Detail::pivot_rows ? factors.analysed(context) : factors.factorized(context);
  std::optional<Array> found = engine.detail(which);
  if (!found && which < Detail::row_scales)
    fail<ValueError>("sparse solver: {} does not give the {} with the strategy {}", engine.info.provider,
                     names.at(static_cast<std::size_t>(which)), name_of(engine.info.strategy));
  if (which < Detail::diagonal) return found.value();

  // The diagonal is given for the caller's matrix, unless the provider scaled it further.
  const Context host = Context::cpu(1);
  const Dtype dtype = which == Detail::diagonal ? problem.dtype : real_dtype(problem.dtype);
  const Dtype wide = is_complex(dtype) ? Dtype::complex128 : Dtype::float64;
  const Array result = found ? gnomon::convert(host, *found, wide) : empty(host, wide, {problem.order()});
  auto* parts = static_cast<double*>(result.data());
  if (!found) std::fill_n(parts, result.size(), 1);
  const bool is_scaled = which == Detail::diagonal && engine.detail(Detail::row_scales);
  const Array exponents = on_host(context, matrix.exponents);
  for (std::int64_t i = 0, width = is_complex(dtype) ? 2 : 1; i < width * problem.order() && !is_scaled; ++i) {
    const int row = exponents.data<int>()[i / width];
    const int column = exponents.data<int>()[problem.order() + i / width];
    const int of_pivot = problem.is_definite() ? row : row + column;
    parts[i] = std::ldexp(parts[i], which == Detail::diagonal     ? of_pivot
                                    : which == Detail::row_scales ? -row
                                                                  : -column);
  }
  return gnomon::convert(host, result, dtype);
}

Ordering System::ordering(const Context& context) {
  factors.analysed(context);
  if (own_ordering) return *own_ordering;
  const Array order = detail(context, Detail::column_order);
  const Array rows = detail(context, Detail::row_order);
  if (factors.info().strategy == Strategy::matching ||
      !std::equal(order.data<int>(), order.data<int>() + order.size(), rows.data<int>()))
    warn(
        "sparse solver: the rows and the columns have different orders, and an ordering holds one; reusing it may add "
        "much fill");
  return with_tree(symmetrized(matrix.pattern, false), {order.data<int>(), order.data<int>() + order.size()},
                   matrix.problem.tree_levels());
}

}  // namespace gnomon::sparse::direct
