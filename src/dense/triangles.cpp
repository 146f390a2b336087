#include "dense/triangles.hpp"

#include "dense/kernels/members.cuh"
#include "dense/member_step.hpp"
#include "dense/routines.hpp"

namespace gnomon::linalg::dense {
namespace {

namespace ops = kernels::dense;

Factors add_any_factors(Work& work, Method method, const Input& a) {
  Factors factors = temporary_factors(work, method, a, false);
  add_factorization(work, a, factors, {.allows_zero_pivot = true});
  return factors;
}

void add_scatter(Work& work, const std::optional<Region>& from, const Region& order, const Region& to) {
  add<ops::PermuteRows>(work, {.description = "restore the rows", .operands = {to, from, order}, .mode = 1});
}

}  // namespace

void add_cholesky(Work& work, const Input& a, const Region& l) {
  if (suits_small(work, a.region)) {
    add_factorization(work, a, {Method::cholesky, a.fill, l}, {});
    return;
  }
  const ScratchScope scope(work);
  const Region packed = work.staged(l);
  add_factorization(work, a, {Method::cholesky, a.fill, packed}, {});
  add_fill(work, packed, {packed, Fill::lower});
  work.deliver(packed, l);
}

void add_lu(Work& work, const Input& a, const LuOptions& options, std::span<const Region> results) {
  using enum LuOptions::Permutation;
  const Region& u = results.back();
  if (suits_small(work, a.region)) {
    constexpr std::array first_port{Port::inverse_order, Port::permutation, Port::scattered_l};
    add_small_step(work,
                   {.kind = Kind::lu,
                    .fill = a.fill,
                    .allows_zero_pivot = true,
                    .ports = {{Port::a, a.region},
                              {first_port.at(static_cast<std::size_t>(options.permutation)), results[0]},
                              {Port::l, options.permutation == applied ? std::nullopt : std::optional(results[1])},
                              {Port::u, u}}});
    return;
  }
  const ScratchScope scope(work);
  const Region l = options.permutation == applied ? work.temporary_like(results[0]) : results[1];
  const Factors factors = add_any_factors(work, Method::lu, a);
  add_fill(work, l, {factors.packed, Fill::unit_lower});
  add_fill(work, u, {factors.packed, Fill::upper});
  const Region& order = factors.order.value();
  if (options.permutation == indices) {
    add<ops::InvertOrder>(work,
                          {.description = "list the rows", .operands = {results[0], order}, .dtype = Dtype::float32});
  } else {
    add_scatter(work, options.permutation == applied ? std::optional(l) : std::nullopt, order, results[0]);
  }
}

void add_ldl(Work& work, const Input& a, const Region& l, const Region& d, const Region& order) {
  if (suits_small(work, a.region)) {
    add_small_step(work, {.kind = Kind::ldl,
                          .fill = a.fill,
                          .allows_zero_pivot = true,
                          .ports = {{Port::a, a.region}, {Port::scattered_l, l}, {Port::d, d}, {Port::order, order}}});
    return;
  }
  const ScratchScope scope(work);
  const Factors factors = add_any_factors(work, Method::ldl, a);
  const Region& packed = factors.packed;
  add<ops::ExpandBlocks>(work, {.description = "write D",
                                .operands = {d, diagonal_of(packed), factors.extra},
                                .mode = factors.is_hermitian_ldl() ? 1 : 0});
  add_fill(work, packed, {packed, Fill::unit_lower});
  add_scatter(work, packed, factors.order.value(), l);
  work.copy(factors.order.value(), order);
}

void add_qr(Work& work, const Input& a, const std::optional<Region>& q, const std::optional<Region>& r) {
  if (suits_small(work, a.region)) {
    add_small_step(work, {.kind = Kind::qr,
                          .fill = a.fill,
                          .allows_zero_pivot = true,
                          .ports = {{Port::a, a.region}, {Port::q, q}, {Port::u, r}}});
    return;
  }
  const ScratchScope scope(work);
  const Factors factors = add_any_factors(work, Method::qr, a);
  const Region& taus = factors.extra.value();
  if (r) add_fill(work, *r, {factors.packed, Fill::upper});
  if (!q) return;
  const Region formed = work.staged(*q);
  if (taus.spec.size() == 0 || reflects_by_members(work, factors.packed)) {
    add_identity(work, formed);
    add_product_with_q(work, factors, false, formed);
  } else {
    work.copy(leading_columns(factors.packed, rows(taus)), leading_columns(formed, rows(taus)));
    routines(work, formed).form_q(work, formed, taus);
  }
  work.deliver(formed, *q);
}

void add_determinant(Work& work, Method method, const Input& a, const std::optional<Factors>& stored,
                     const Region& sign, const std::optional<Region>& logarithm) {
  if (!stored && suits_small(work, a.region)) {
    add_small_step(work, {.kind = Kind::lu,
                          .fill = a.fill,
                          .allows_zero_pivot = true,
                          .ports = {{Port::a, a.region}, {Port::sign, sign}, {Port::log, logarithm}}});
    return;
  }
  const ScratchScope scope(work);
  const Region found = logarithm ? *logarithm : work.temporary(real_dtype(sign.spec.dtype), members(sign), 1);
  add_log_determinant(work, stored ? *stored : add_any_factors(work, method, a), sign, found);
  if (!logarithm) add<ops::Exponentiate>(work, {"exponentiate", {sign, sign, found}});
}

}  // namespace gnomon::linalg::dense
