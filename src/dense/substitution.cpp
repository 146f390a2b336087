// The steps that solve with factors.

#include "dense/factors.hpp"
#include "dense/kernels/members.cuh"
#include "dense/member_step.hpp"
#include "dense/routines.hpp"

namespace gnomon::linalg::dense {
namespace {

namespace ops = kernels::dense;

/// A system as factors solve it: with them or with their adjoint, and if need be for the conjugates of `b` and `x`.
struct System {
  bool adjoint;
  std::optional<Region> b;
  Region x;
};

System system_for(Method method, Fill fill, bool of_adjoint, Form form, const std::optional<Region>& b,
                  const Region& x) {
  const bool adjoint = (form != Form::plain) != of_adjoint;
  const bool is_mirrored = method == Method::cholesky || method == Method::ldl;
  const bool conjugates = (form == Form::transposed) != (is_mirrored && fill == Fill::symmetric && adjoint);
  return {adjoint && !is_mirrored, b && conjugates ? conjugated(*b) : b, conjugates ? conjugated(x) : x};
}

void substitute(Work& work, const Region& packed, Fill triangle, Form form, Region x) {
  Region a = leading_rows(packed, columns(packed));
  x = leading_rows(x, rows(a));
  if (x.spec.size() == 0) return;
  // One matrix for the whole batch is one call with all the columns.
  if (members(a) > 1 && a.spec.strides[0] == 0 && is_dense_by_columns(x) &&
      x.spec.size() < std::numeric_limits<int>::max()) {
    a = a.sliced(0, 0, 1);
    x.spec = canonical(Spec::ordered(x.spec.dtype, {1, rows(x), members(x) * columns(x)}, {0, 2, 1}, x.spec.device));
  }
  routines(work, a).substitute(
      work, {a, triangle < Fill::upper, triangle == Fill::unit_lower || triangle == Fill::unit_upper, form}, x);
}

/// `to` gets `b`, or the identity, in the factors' order if there is one, and zeros in any further rows.
void gather(Work& work, std::optional<Region> b, const std::optional<Region>& order, const Region& to) {
  if (to.spec.size() == 0) return;
  if (order) {
    const ScratchScope scope(work);
    constexpr std::int64_t columns_worth_turning = 8;
    if (b && (b->spec.conjugate || (columns(*b) > columns_worth_turning && b->spec.strides[1] != 1))) {
      const Region turned = work.temporary_like(*b);
      work.copy(*std::exchange(b, turned), turned);
    }
    add<ops::PermuteRows>(work, {"order the rows", {to, b, order}});
  } else if (b) {
    if (rows(*b) < rows(to)) work.builder.zero(to);
    work.copy(*b, leading_rows(to, rows(*b)));
  } else {
    add_identity(work, to);
  }
}

void solve_in_place(Work& work, const Factors& factors, bool adjoint, const Region& x) {
  const Region& packed = factors.packed;
  const Form form = adjoint ? Form::adjoint : Form::plain;
  switch (factors.method) {
    case Method::lu:
      substitute(work, packed, adjoint ? Fill::upper : Fill::unit_lower, form, x);
      substitute(work, packed, adjoint ? Fill::unit_lower : Fill::upper, form, x);
      break;
    case Method::cholesky:
      substitute(work, packed, Fill::lower, Form::plain, x);
      substitute(work, packed, Fill::lower, Form::adjoint, x);
      break;
    case Method::ldl:
      substitute(work, packed, Fill::unit_lower, Form::plain, x);
      add<ops::SolveBlocks>(work, {.description = "solve with D",
                                   .operands = {x, diagonal_of(packed), factors.extra},
                                   .mode = factors.is_hermitian_ldl() ? 1 : 0});
      substitute(work, packed, Fill::unit_lower, factors.is_hermitian_ldl() ? Form::adjoint : Form::transposed, x);
      break;
    case Method::qr:
      if (!adjoint) add_product_with_q(work, factors, true, x);
      substitute(work, packed, Fill::upper, form, x);
      if (adjoint) add_product_with_q(work, factors, false, x);
      break;
    default: substitute(work, packed, factors.fill, form, x);
  }
}

}  // namespace

void add_product_with_q(Work& work, const Factors& factors, bool adjoint, const Region& c) {
  const Region& packed = factors.packed;
  if (packed.spec.size() == 0) return;
  if (reflects_by_members(work, packed)) {
    add<ops::MultiplyByQ>(work, {.description = "apply the reflections",
                                 .operands = {c, packed, factors.extra},
                                 .mode = adjoint ? 1 : 0,
                                 .weight = 4});
  } else {
    routines(work, packed).multiply_by_q(work, packed, factors.extra.value(), adjoint, c);
  }
}

void add_solve(Work& work, Factors factors, Form form, const std::optional<Region>& b, const Region& x) {
  if (x.spec.size() == 0) return;
  const ScratchScope scope(work);
  const bool is_small = suits_small(work, factors.packed, columns(x));
  const Region like = is_small && can_serve(work, factors.packed, x) ? factors.packed : x;
  factors.packed = work.repeated(factors.packed, like, x.spec.dtype);
  if (factors.order) factors.order = work.repeated(*factors.order, like, Dtype::int32);
  if (factors.extra) factors.extra = work.repeated(*factors.extra, like, x.spec.dtype);
  const System system = system_for(factors.method, factors.fill, factors.of_adjoint, form, b, x);
  const Region& packed = factors.packed;
  if (suits_small(work, packed, columns(x))) {
    add_small_step(work, {.kind = small_kind(factors.method, factors.fill),
                          .fill = factors.fill,
                          .adjoint = system.adjoint,
                          .ports = {{Port::factors, packed},
                                    {Port::order, factors.order},
                                    {Port::extra, factors.extra},
                                    {Port::b, system.b},
                                    {Port::x, system.x}}});
    return;
  }
  const bool scatters = factors.order && (system.adjoint || factors.method == Method::ldl);
  const Region result = work.staged(system.x);
  const bool needs_room = scatters || rows(packed) > rows(x);
  const Region working = needs_room ? work.temporary(x.spec.dtype, members(x), rows(packed), columns(x)) : result;
  gather(work, system.b, system.adjoint ? std::nullopt : factors.order, working);
  const auto headroom = factors.method == Method::qr ? std::optional(add_headroom(work, working)) : std::nullopt;
  solve_in_place(work, factors, system.adjoint, working);
  if (headroom) add_undoing_of_headroom(work, leading_rows(working, rows(x)), *headroom);
  if (scatters)
    add<ops::PermuteRows>(work,
                          {.description = "restore the rows", .operands = {result, working, factors.order}, .mode = 1});
  work.deliver(scatters ? result : leading_rows(working, rows(x)), system.x);
}

bool suits_small_solve(const Work& work, const Region& a, const Region& x) {
  return can_serve(work, a, x) && suits_small(work, rows(a) < columns(a) ? adjoint(a) : a, columns(x));
}

void add_small_solve(Work& work, Method method, const Input& a, Checks checks, Form form,
                     const std::optional<Region>& b, const Region& x, bool refines) {
  const bool is_wide = rows(a.region) < columns(a.region);
  const Region tall = is_wide ? adjoint(a.region) : a.region;
  const System system = system_for(method, a.fill, is_wide, form, b, x);
  add_small_step(work, {.kind = small_kind(method, a.fill),
                        .fill = a.fill,
                        .adjoint = system.adjoint,
                        .estimates = checks.estimates,
                        .refines = refines,
                        .ports = {{Port::a, tall}, {Port::b, system.b}, {Port::x, system.x}}});
}

void add_factorization_and_solve(Work& work, Method method, const Input& a, Checks checks, Form form,
                                 const std::optional<Region>& b, const Region& x) {
  if (suits_small_solve(work, a.region, x)) {
    add_small_solve(work, method, a, checks, form, b, x);
    return;
  }
  const ScratchScope scope(work);
  const Factors factors = temporary_factors(work, method, a);
  add_factorization(work, a, factors, checks);
  add_solve(work, factors, form, b, x);
}

}  // namespace gnomon::linalg::dense
