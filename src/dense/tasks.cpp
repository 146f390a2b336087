#include "dense/tasks.hpp"

#include <cmath>

#include "core/format.hpp"

namespace gnomon::linalg::dense {
namespace {

void require_square(const Problem& problem, const char* reason = "") {
  if (problem.rows() != problem.columns())
    fail<ValueError>("{}: a has shape {}; expected square matrices{}", problem.operation, problem.a.shape, reason);
}

/// Reads one triangle, by default the lower, as that of a Hermitian matrix.
void read_as_hermitian(Problem& problem, bool allows_symmetric = false) {
  require_square(problem);
  if (problem.fill == Fill::general) problem.fill = Fill::hermitian;
  if (problem.fill == Fill::hermitian || (problem.fill == Fill::symmetric && allows_symmetric)) return;
  fail<ValueError>("{}: a is {}; expected a Hermitian matrix", problem.operation,
                   problem.fill == Fill::symmetric ? "complex symmetric" : "triangular");
}

void settle_method(Problem& problem, Method asked) {
  if (problem.stage == Problem::Stage::factored) return;
  problem.method = asked != Method::automatic || problem.fill > Fill::general ? asked : Method::lu;
  if (problem.method == Method::lu) require_square(problem, ", or a method that takes others");
  if (asked == Method::cholesky || asked == Method::ldl) read_as_hermitian(problem, asked == Method::ldl);
}

/// The tail of the solution for a matrix of that shape.
Dims solution_tail(const Problem& problem, std::int64_t rows, std::int64_t columns) {
  const Dims& b = problem.b.value().shape;
  if (b.end()[-problem.b_rank()] != rows) {
    fail<ValueError>("{}: a has shape {} and b {}; {} must be {}", problem.operation, problem.a.shape, b,
                     problem.b_rank() == 1 ? "b's length" : "the rows of b, its last axis but one,", rows);
  }
  return problem.b_rank() == 1 ? Dims{columns} : Dims{columns, b.back()};
}

/// Each call operator returns the results.
struct Settler {
  using Results = std::vector<Result>;

  Problem& problem;
  Dtype dtype = problem.dtype;
  Dtype real = real_dtype(dtype);
  std::int64_t m = problem.rows();
  std::int64_t n = problem.columns();
  std::int64_t k = std::min(m, n);

  Results operator()(const SolveOptions& task) const {
    settle_method(problem, task.method);
    if (problem.stage == Problem::Stage::factorize) return {};
    if (task.mixed_precision) {
      require_square(problem, " for mixed precision");
      if (real != Dtype::float64)
        fail<TypeError>("{}: the system is {}; mixed precision is for float64 and complex128", problem.operation,
                        dtype);
    }
    return {{"x", dtype, task.form == Form::plain ? solution_tail(problem, m, n) : solution_tail(problem, n, m)}};
  }

  Results operator()(const InverseOptions& task) const {
    require_square(problem);
    settle_method(problem, task.method);
    return {{"the inverse", dtype, {n, n}}};
  }

  Results operator()(const DeterminantOptions& task) const {
    require_square(problem);
    settle_method(problem, Method::automatic);
    return task.logarithm ? Results{{"the sign", dtype, {}}, {"the logarithm", real, {}}}
                          : Results{{"the determinant", dtype, {}}};
  }

  Results operator()(const ConditionOptions& task) const {
    settle_method(problem, task.method);
    return {{"the estimate", real, {}}};
  }

  Results operator()(const LeastSquaresOptions& task) const {
    if (std::isnan(task.cutoff.value_or(0))) fail<ValueError>("{}: the cutoff is NaN", problem.operation);
    const Dims tail = solution_tail(problem, m, n);
    return {{"x", dtype, tail},
            {"the residuals", real, {tail.size() == 1 ? 1 : tail.back()}},
            {"the rank", Dtype::int32, {}},
            {"the singular values", real, {k}}};
  }

  Results operator()(const CholeskyOptions& /*task*/) const {
    settle_method(problem, Method::cholesky);
    return {{"the factor", dtype, {n, n}}};
  }

  Results operator()(const LuOptions& task) const {
    problem.method = Method::lu;
    Results results{{"l", dtype, {m, k}}, {"u", dtype, {k, n}}};
    if (task.permutation == LuOptions::Permutation::indices) results.insert(results.begin(), {"p", Dtype::int32, {m}});
    if (task.permutation == LuOptions::Permutation::matrix) results.insert(results.begin(), {"p", real, {m, m}});
    return results;
  }

  Results operator()(const LdlOptions& /*task*/) const {
    settle_method(problem, Method::ldl);
    return {{"l", dtype, {n, n}}, {"d", dtype, {n, n}}, {"the order", Dtype::int32, {n}}};
  }

  Results operator()(const QrOptions& task) const {
    problem.method = Method::qr;
    const std::int64_t inner = task.mode == QrOptions::Mode::complete ? m : k;
    const Result r{"r", dtype, {inner, n}};
    return task.mode == QrOptions::Mode::r ? Results{r} : Results{{"q", dtype, {m, inner}}, r};
  }

  Results operator()(const EighOptions& task) const {
    read_as_hermitian(problem);
    if (problem.b && (problem.b->rank() < 2 || problem.b->shape.back() != n || problem.b->shape.end()[-2] != n))
      fail<ValueError>("{}: a has shape {} and b {}; expected matrices of one order", problem.operation,
                       problem.a.shape, problem.b->shape);
    if (!problem.b && task.pencil != EighOptions::Pencil::a_and_b)
      fail<ValueError>("{}: the pencil needs b", problem.operation);
    const std::int64_t count = task.first < 0 ? -1 : task.count.value_or(n - task.first);
    if (count < 0 || count > n - task.first)
      fail<ValueError>("{}: a has {} eigenvalues, so it cannot give {} from index {} on", problem.operation, n,
                       task.count.value_or(0), task.first);
    return eigensystem(real, dtype, count, task.vectors);
  }

  Results operator()(const EigOptions& task) const {
    require_square(problem);
    return eigensystem(complex_dtype(real), complex_dtype(real), n, task.vectors);
  }

  Results operator()(const SvdOptions& task) const {
    if (task.vectors == SvdOptions::Vectors::none) return {{"s", real, {k}}};
    const bool full = task.vectors == SvdOptions::Vectors::full;
    return {{"u", dtype, {m, full ? m : k}}, {"s", real, {k}}, {"vh", dtype, {full ? n : k, n}}};
  }

  Results operator()(const RandomizedSvdOptions& task) const {
    if (task.rank < 1 || task.rank > k)
      fail<ValueError>("{}: rank is {} and a has shape {}; expected 1 to {}", problem.operation, task.rank,
                       problem.a.shape, k);
    if (task.oversampling < 0)
      fail<ValueError>("{}: oversampling is {}; expected zero or more", problem.operation, task.oversampling);
    if (task.power_iterations < 0 || task.power_iterations > 100)
      fail<ValueError>("{}: power_iterations is {}; expected 0 to 100", problem.operation, task.power_iterations);
    return {{"u", dtype, {m, task.rank}}, {"s", real, {task.rank}}, {"vh", dtype, {task.rank, n}}};
  }

  Results operator()(const PolarOptions& task) const {
    const std::int64_t order = task.left ? m : n;
    return {{"u", dtype, {m, n}}, {"p", dtype, {order, order}}};
  }

  [[nodiscard]] Results eigensystem(Dtype of_values, Dtype of_vectors, std::int64_t count, bool vectors) const {
    Results results{{"the eigenvalues", of_values, {count}}};
    if (vectors) results.push_back({"the eigenvectors", of_vectors, {n, count}});
    return results;
  }
};

}  // namespace

void settle_task(Problem& problem) {
  static_cast<void>(task_words(problem.task));  // It refuses an enumeration that is out of range.
  problem.results = std::visit(Settler{problem}, problem.task);
}

}  // namespace gnomon::linalg::dense
