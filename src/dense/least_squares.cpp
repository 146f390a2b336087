#include "dense/least_squares.hpp"

#include "dense/kernels/members.cuh"
#include "dense/member_step.hpp"
#include "dense/small.hpp"
#include "dense/spectral.hpp"

namespace gnomon::linalg::dense {

void add_least_squares(Work& work, const Input& a, const LeastSquaresOptions& options, const Region& b,
                       const LeastSquaresRegions& results) {
  const Region& x = results.x;
  const auto for_each_b = [&](const Region& own) { return work.repeated(own, x, own.spec.dtype); };
  const double epsilon = real_dtype(x.spec.dtype) == Dtype::float32 ? 0x1p-23 : 0x1p-52;
  const double asked = options.cutoff.value_or(epsilon * static_cast<double>(std::max(rows(b), rows(x))));
  const double cutoff = asked < 0 ? epsilon : asked;
  const bool is_wide = rows(b) < rows(x);
  if (const Region tall = is_wide ? adjoint(a.region) : a.region;
      can_serve(work, tall, x) && columns(x) > 0 && suits_small_svd(work, tall)) {
    add_small_step(work, {.kind = Kind::svd,
                          .fill = a.fill,
                          .adjoint = is_wide,
                          .cutoff = cutoff,
                          .ports = {{Port::a, tall},
                                    {Port::b, b},
                                    {Port::x, x},
                                    {Port::residuals, results.residuals},
                                    {Port::rank, results.rank},
                                    {Port::values, results.singular_values}}});
    return;
  }
  const Region matrix = work.whole(a);
  const SvdRegions parts = add_thin_svd(work, {matrix});
  const Region values = for_each_b(parts.s);
  const Region projected = work.temporary(x.spec.dtype, members(x), rows(values), columns(x));
  const Region scaled = work.temporary_like(b);
  work.copy(b, scaled);
  const Region headroom = add_headroom(work, scaled);
  work.multiply(adjoint(for_each_b(parts.u.value())), scaled, projected);
  add<kernels::dense::DivideOrDrop>(work, {.description = "divide by the singular values",
                                           .operands = {projected, values, results.rank},
                                           .number = cutoff});
  work.multiply(adjoint(for_each_b(parts.vh.value())), projected, x);
  work.copy(values, results.singular_values);

  const Region residual = work.temporary_like(b);
  work.multiply(for_each_b(matrix), x, residual, -1, scaled);
  for (const Region& result : {x, residual}) add_undoing_of_headroom(work, result, headroom);
  add<kernels::dense::ColumnSquares>(work, {"sum the squares", {residual, results.residuals}});
}

}  // namespace gnomon::linalg::dense
