#pragma once

// The job that solves in mixed precision. It is for a GPU alone, where a warp's matrices fall back together.

#include <dense/kernels/small_factors.cuh>

namespace gnomon::kernels::dense {

template <class To, class From, int Rows, int Columns, class Team>
GNOMON_INLINE device::Matrix<To, Rows, Columns, Team> converted(const device::Matrix<From, Rows, Columns, Team>& from) {
  device::Matrix<To, Rows, Columns, Team> to(from.team());
  to.for_each([&](int i, int j, To& element) {
    const From& given = from(i / Team::size, j);
    if constexpr (is_complex_number<To>) {
      element = {static_cast<RealOf<To>>(given.re), static_cast<RealOf<To>>(given.im)};
    } else {
      element = static_cast<To>(given);
    }
  });
  return to;
}

/// Overwrites `right` with the solution, by the rule of JudgeResidual. `solve` works in single precision, and `mean` is
/// the matrix's largest_row_mean. Returns false at a stall.
template <class Io, class Solve>
GNOMON_INLINE bool refine(const MatrixFor<Io>& matrix, double mean, const Solve& solve,
                          MatrixFor<Io, Io::rows, 1>& right, int& steps) {
  using T = typename Io::T;
  const double allowed = allowed_residual(mean, Io::rows);
  auto solution = right.new_column();
  auto residual = right;
  double earlier = 0;
  bool is_done = false;
  GNOMON_KEEP_LOOP
  for (int step = 0;; ++step) {
    const auto change = converted<T>(solve(residual));
    for_slots(right, [&](int slot) { solution(slot) = solution(slot) + choose(is_done, T{}, change(slot)); });
    const auto product = times_reflector(matrix, 0, solution, 0);
    Pair<double> peaks{};
    for_rows(right, 0, Io::rows, [&](int slot) {
      residual(slot) = right(slot) - product(slot);
      peaks = {greater_of(size(residual(slot)), peaks.first), greater_of(size(solution(slot)), peaks.second)};
    });
    const double left = greatest_over(right.team(), peaks.first);
    const double found = greatest_over(right.team(), peaks.second);
    is_done = left <= allowed * found && is_finite(left);
    steps = larger(steps, step);
    if (!Io::any(!is_done)) break;
    if (Io::any(!is_done && (!is_finite(left) || (step > 0 && left > earlier / 2) || step == most_refinements)))
      return false;
    earlier = left;
  }
  right = solution;
  return true;
}

template <Kind What, class Io>
GNOMON_INLINE void run_refinement(Io& io) {
  using T = typename Io::T;
  using Narrow = Choose<is_complex_number<T>, Complex<float>, float>;
  constexpr Form form = Io::job().adjoint ? Form::adjoint : Form::plain;
  Job strict = io.job();
  strict.estimates = true;
  Factors<What, T, Io::rows, Io::rows, typename Io::Team> wide{MatrixFor<Io>(io.team()),
                                                               strict.fill != Fill::symmetric};
  io.template load<a>(wide.packed);
  Factors<What, Narrow, Io::rows, Io::rows, typename Io::Team> narrow{converted<Narrow>(wide.packed),
                                                                      wide.is_hermitian};
  float narrow_mean = 0;
  bool stalls = Io::any(factor_and_judge(strict, narrow, narrow_mean) != 0);
  if (!stalls) io.report(0);
  const auto solve = [&](const auto& residual) {
    auto change = converted<Narrow>(residual);
    narrow.template solve<form>(change);
    return change;
  };
  if constexpr (form == Form::adjoint) device::transpose_in_place(wide.packed);
  int steps = 0;
  while (!stalls) {
    transform_chunks<x>(io, [&](auto& right, int /*first*/) {
      stalls = stalls || !refine<Io>(wide.packed, narrow_mean, solve, right, steps);
    });
    if (!stalls && !io.moves_on_with_same_matrices()) break;
  }
  io.report_steps(steps, stalls);
  if (!stalls) return;

  if constexpr (form == Form::adjoint) device::transpose_in_place(wide.packed);
  double mean = 0;
  io.report(factor_and_judge(io.job(), wide, mean));
  do {
    transform_chunks<x>(io, [&](auto& right, int /*first*/) { wide.template solve<form>(right); });
  } while (io.moves_on_with_same_matrices());
}

}  // namespace gnomon::kernels::dense
