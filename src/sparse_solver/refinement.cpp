#include "sparse_solver/refinement.hpp"

#include <cmath>

namespace gnomon::sparse::direct {
namespace {

using passes::Norms;

constexpr double infinity = std::numeric_limits<double>::infinity();

/// Nothing in it overflows, and what is not finite counts as the worst.
double backward_error(const Norms& norms, double of_matrix) {
  if (!std::isfinite(norms.residual) || !std::isfinite(norms.x)) return infinity;
  if (norms.residual == 0) return 0;
  return static_cast<double>(norms.residual /
                             ((norms.x == 0 ? 0 : static_cast<long double>(of_matrix) * norms.x) + norms.b));
}

/// A lower bound, from the norms of any solve with the equilibrated matrix.
double condition_from(const Norms& norms, double of_matrix) {
  return norms.x > 0 ? of_matrix * norms.x / (norms.b + norms.residual) : 0;
}

/// Returns the norms on the host, as Residual lays them out.
Array measure_residual(const Context& context, const Problem& problem, passes::Residual pass, std::int64_t columns) {
  const Array norms = zeros(context, Dtype::float64, {columns, problem.members(), 2, 3});
  pass.norms = static_cast<ops::Word*>(norms.data());
  run_pass(context, problem.dtype, problem.order() * columns, pass);
  return on_host(context, norms);
}

Refined judged(const Matrix& matrix, const Array& measured) {
  const auto* norms = static_cast<const Norms*>(measured.data());
  const Criteria criteria = matrix.problem.criteria();
  Refined result;
  for (std::int64_t slot = 0; slot < measured.size() / 6; ++slot) {
    const auto member = static_cast<int>(slot % matrix.problem.members());
    const Norms& given = norms[2 * slot];
    const double own = backward_error(given, matrix.norm(member, false));
    const double error = std::max(own, backward_error(norms[2 * slot + 1], matrix.norm(member, true)));
    result.report.backward_error = std::max(result.report.backward_error, own);
    if (given.b > 0) result.report.residual = std::max(result.report.residual, given.residual / given.b);
    if (!std::isfinite(given.b)) return {.report{}, .error = infinity, .member = member, .is_b_finite = false};
    const double condition = condition_from(norms[2 * slot + 1], matrix.norm(member, true));
    if (condition >= criteria.singular_condition) result.evidence = {Probed::singular, member, condition};
    if (error <= result.error) continue;
    result.error = error;
    result.member = member;
    result.is_x_in_range = std::isfinite(given.x) && given.x > criteria.least_solution;
  }
  return result;
}

}  // namespace

Refined solve_and_refine(const Context& context, Engine& engine, const Route& route, const ConstView& b, const View& x,
                         int most_steps, bool measures) {
  const Problem& problem = route.matrix.problem;
  const passes::Rows rows = route.matrix.rows();
  const Array residual = empty(context, b.spec());
  const Array correction = empty(context, b.spec());
  passes::Residual pass{rows, b.data(), nullptr, residual.data(), route.conjugates, problem.members(), nullptr};
  run_pass(context, problem.dtype, b.size(), pass);
  pass.x = x.data();
  double before = infinity;
  for (int step = 0;; ++step) {
    problem.poll();
    engine.solve(context, route.transposes, residual, correction);
    run_pass(context, problem.dtype, b.size(),
             passes::Correct{rows, correction.data(), x.data(), route.conjugates, step == 0});
    if (!measures) return {.report = {.backward_error = std::nan(""), .residual = std::nan("")}};
    Refined result = judged(route.matrix, measure_residual(context, problem, pass, b.shape()[1]));
    result.report.refinement_steps = step;
    if (step == most_steps || problem.criteria().ends_refinement(result.error, before)) return result;
    before = result.error;
  }
}

Probed probe(const Context& context, Engine& engine, const Matrix& matrix) {
  const Problem& problem = matrix.problem;
  const Criteria criteria = problem.criteria();
  const Array left = empty(context, problem.dtype, {problem.order(), 1});
  const Array solved = empty(context, left.spec());
  run_pass(context, problem.dtype, left.size(), passes::DrawProbe{left.data()});
  const passes::Residual pass{matrix.equilibrated_rows(), left.data(), solved.data(), left.data(), false,
                              problem.members(),          nullptr};
  Probed result;
  std::vector<bool> is_settled(problem.members());
  for (int round = 1; std::ranges::count(is_settled, false) > 0; ++round) {
    problem.poll();
    engine.solve(context, false, left, solved);
    const Array measured = measure_residual(context, problem, pass, 1);
    for (int member = 0; member < problem.members(); ++member) {
      if (is_settled[member]) continue;
      const Norms& norms = static_cast<const Norms*>(measured.data())[2 * std::int64_t{member}];
      if (round == 1)
        result.first_error = std::max(result.first_error, backward_error(norms, matrix.norm(member, true)));
      is_settled[member] =
          norms.residual * std::sqrt(problem.firsts[member + 1] - problem.firsts[member]) < criteria.vanished_probe;
      const double condition = condition_from(norms, matrix.norm(member, true));
      const bool goes_well =
          is_settled[member] || (norms.residual < norms.b / 2 && round < Criteria::most_probe_rounds);
      if (goes_well && condition < criteria.singular_condition) continue;
      is_settled[member] = true;
      if (!(condition >= criteria.hopeless_condition)) return {Probed::unstable, member, 0, infinity};
      if (result.verdict == Probed::regular) result = {Probed::singular, member, condition, result.first_error};
    }
  }
  return result;
}

}  // namespace gnomon::sparse::direct
