#include "solve_command.hpp"

#include <filesystem>
#include <gnomon/npy.hpp>
#include <gnomon/sparse/files.hpp>

#include "phase.hpp"

namespace gnomon::cli {
namespace {

bool is_matrix_market(std::string path) {
  std::ranges::transform(path, path.begin(),
                         [](unsigned char letter) { return static_cast<char>(std::tolower(letter)); });
  return path.ends_with(".mtx") || path.ends_with(".mtx.gz");
}

Array read_right_side(const std::string& path, const sparse::Tensor& a) {
  const Context host = Context::cpu();
  if (!path.empty()) return is_matrix_market(path) ? to_dense(host, sparse::read(path)) : npy::read(path);
  const double one = 1;
  return copy_to(host, view(&one, {1}).broadcast({a.shape().back()}));
}

void write_solution(const std::string& path, const Array& x) {
  if (!is_matrix_market(path)) {
    npy::write(path, x);
    return;
  }
  const Context host = Context::cpu();
  const ConstView matrix =
      x.spec().rank() == 1 ? ConstView(x.data(), Spec::contiguous(x.dtype(), {x.size(), 1})) : ConstView(x);
  sparse::write(host, path, sparse::Tensor::dense(host, matrix));
}

}  // namespace

void run_solve(const SolveRequest& request) {
  const Context context = Context::on(request.device);
  sparse::SolverOptions options = request.options;
  std::optional<sparse::Tensor> a;
  Array b;
  run_phase("read", [&] {
    a = sparse::read(request.matrix);
    b = read_right_side(request.right_side, *a);
    if (!request.ordering.empty()) options.ordering = sparse::read_ordering(request.ordering);
    if (context.device().is_cpu()) return;
    a = copy_to(context, *a);
    b = copy_to(context, b);
  });
  options.dtype = is_complex(a.value().dtype()) || is_complex(b.dtype()) ? Dtype::complex128 : Dtype::float64;
  std::optional<sparse::Solver> solver;
  run_phase("analysis", [&] { solver.emplace(context, *a, options); });
  const Array x = empty(context, solver.value().solution_for(b.spec()));
  run_phase("factorisation", [&] { solver->factorize(context, *a); });
  sparse::SolveReport report;
  const auto form = request.transpose ? linalg::Form::transposed : linalg::Form::plain;
  run_phase("solve", [&] { report = solver->solve(context, b, x, {.form = form}); });

  const sparse::SolverInfo info = solver.value().info();
  print_figure("method", info.provider, ", ", name_of(report.strategy), ", ordered by ", info.ordering);
  print_figure("factors", info.factor_entries, " entries");
  print_figure("refinement", report.refinement_steps, report.refinement_steps == 1 ? " step" : " steps");
  print_figure("backward error", report.backward_error);
  print_figure("residual", report.residual);
  // A huge x makes any backward error small.
  if (report.is_singular && report.residual > 1e-8)
    throw NumericalError("the matrix is singular or nearly so, and no solution was found for this right-hand side");
  write_solution(request.output, to_host(context, x));
  if (!request.saved_ordering.empty()) sparse::write_ordering(request.saved_ordering, solver.value().ordering(context));
}

}  // namespace gnomon::cli
