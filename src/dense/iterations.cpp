#include "dense/iterations.hpp"

#include "dense/crew_step.hpp"
#include "dense/factors.hpp"
#include "dense/kernels/members.cuh"
#include "dense/member_step.hpp"
#include "dense/repetition.hpp"
#include "dense/spectral.hpp"

namespace gnomon::linalg::dense {
namespace {

namespace ops = kernels::dense;

Iteration refinement(Work& work, Method method, const Input& a, Form form, const Region& b, const Region& x) {
  const Dtype narrow = is_complex(x.spec.dtype) ? Dtype::complex64 : Dtype::float32;
  const auto narrow_like = [&](const Region& like) {
    return work.temporary(narrow, members(like), rows(like), columns(like));
  };
  const Input rounded{narrow_like(a.region)};
  const Factors factors = temporary_factors(work, method, {rounded.region, a.fill});
  const Region residual = work.temporary_like(x);
  const Region change = narrow_like(x);
  const Region right = narrow_like(x);
  Region norm;
  const Region earlier = work.temporary(real_dtype(x.spec.dtype), members(x), columns(x));
  Region matrix;
  const auto add_narrow_solve = [&](const Region& from, const Region& to) {
    work.copy(from, right);
    add_solve(work, factors, form, right, change);
    work.copy(change, to);
  };
  return {.begin = work.builder.collect([&] {
            work.begin_statuses();
            matrix = work.whole(a);
            work.copy(matrix, rounded.region);
            matrix = work.repeated(matrix, x, x.spec.dtype);
            add_factorization(work, {rounded.region, a.fill}, factors, {.estimates = true});
            norm = work.repeated(factors.norm.value(), x, real_dtype(x.spec.dtype));
            work.builder.zero(earlier);
            add_narrow_solve(b, x);
          }),
          .measure = work.builder.collect([&] {
            work.multiply(form == Form::plain     ? matrix
                          : form == Form::adjoint ? adjoint(matrix)
                                                  : transposed(matrix),
                          x, residual, -1, b);
          }),
          .judge = work.builder.collect(
              [&] { add_judging<ops::JudgeResidual>(work, {"judge the residual", {residual, x, norm, earlier}}); }),
          .improve = work.builder.collect([&] {
            add_narrow_solve(residual, residual);
            add<ops::Add>(work, {"add the correction", {x, residual}});
          }),
          .most_steps = ops::most_refinements,
          .improves_once_more = false,
          .runs_unwatched = false};
}

/// For a matrix that is not wide.
Iteration newton_schulz(Work& work, const Region& a, const Region& x) {
  const Dtype dtype = x.spec.dtype;
  const Region gram = work.temporary(dtype, members(x), columns(x), columns(x));
  const Region squares = work.temporary(real_dtype(dtype), members(x), columns(x));
  const Region next = work.temporary_like(x);
  return {.begin = work.builder.collect([&] {
            add_scaled_copy(work, {a}, x);
            add<ops::ColumnSquares>(work, {"sum the squares", {x, squares}});
            add<ops::Normalize>(work, {"divide by the Frobenius norm", {x, squares}});
          }),
          .measure = work.builder.collect([&] {
            work.multiply(adjoint(x), x, gram);
            add<ops::Add>(work, {"take away the identity", {gram}});
          }),
          .judge = work.builder.collect([&] {
            add<ops::ColumnSquares>(work, {"sum the squares", {gram, squares}});
            add_judging<ops::JudgeOrthogonality>(work, {"judge the orthogonality", {squares}});
          }),
          .improve = work.builder.collect([&] {
            work.multiply(x, gram, next, -0.5, x);
            work.copy(next, x);
          }),
          .most_steps = ops::most_newton_schulz_steps(real_dtype(dtype) == Dtype::float32),
          .improves_once_more = true,
          .runs_unwatched = true};
}

}  // namespace

void add_refined_solve(Work& work, Method method, const Input& a, const SolveOptions& options, const Region& b,
                       const Region& x) {
  const auto add_usual = [&] {
    add_factorization_and_solve(work, method, a, {.estimates = options.check_condition}, options.form, b, x);
  };
  if (x.spec.size() == 0) {
    add_usual();
  } else if (!work.on_cpu() && suits_small_solve(work, a.region, x)) {
    add_reported(work, [&] {
      add_small_solve(work, method, a, {.estimates = options.check_condition}, options.form, b, x, true);
    });
  } else {
    add_iteration(work, [&](Work& trial) { return refinement(trial, method, a, options.form, b, x); }, add_usual);
  }
}

void add_polar(Work& work, const Input& a, const PolarOptions& options, const Region& u, const Region& p) {
  const bool is_wide = rows(u) < columns(u);
  const auto tall = [&](const Region& region) { return is_wide ? transposed(region) : region; };
  if (!options.newton_schulz && suits_small_svd(work, tall(a.region))) {
    add_small_step(work, {.kind = Kind::svd,
                          .fill = a.fill,
                          .adjoint = options.left != is_wide,
                          .ports = {{Port::a, tall(a.region)}, {Port::unitary, tall(u)}, {Port::positive, tall(p)}}});
    return;
  }
  // On the CPU, BLAS multiplies faster.
  if (options.newton_schulz && suits_small(work, tall(a.region)) &&
      (!work.on_cpu() || !work.problem.provider.empty())) {
    add_reported(work, [&] {
      add_crew_step(work, {.kind = CrewKind::newton_schulz,
                           .a = {tall(a.region), a.fill},
                           .results = {tall(u), tall(p)},
                           .is_left = options.left != is_wide});
    });
    return;
  }
  const ScratchScope scope(work);
  const Region matrix = work.whole(a);
  const auto add_by_svd = [&] {
    const ScratchScope inner(work);
    const SvdRegions parts = add_thin_svd(work, {matrix});
    work.multiply(parts.u.value(), parts.vh.value(), u);
  };
  if (options.newton_schulz && u.spec.size() > 0) {
    add_iteration(work, [&](Work& trial) { return newton_schulz(trial, tall(matrix), tall(u)); }, add_by_svd);
  } else {
    add_by_svd();
  }
  work.multiply(options.left ? matrix : adjoint(u), options.left ? adjoint(u) : matrix, p);
  add<ops::MakeHermitian>(work, {"make it exactly Hermitian", {p}});
}

}  // namespace gnomon::linalg::dense
