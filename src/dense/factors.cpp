// Where factors lie, and the steps that make them.

#include "dense/factors.hpp"

#include "dense/kernels/members.cuh"
#include "dense/member_step.hpp"
#include "dense/routines.hpp"

namespace gnomon::linalg::dense {
namespace {

namespace ops = kernels::dense;

Factors laid_out(WorkspaceLayout& layout, Method method, Fill fill, const Spec& a, bool for_solving) {
  const auto room = [&](Dtype dtype, std::int64_t height, std::int64_t width = 1) {
    const Spec spec = canonical(Spec::ordered(dtype, {a.shape[0], height, width}, {0, 2, 1}, a.device));
    return Region{spec, layout.reserve(spec.bytes())};
  };
  const bool of_adjoint = for_solving && a.shape[1] < a.shape[2];
  const std::int64_t m = a.shape[of_adjoint ? 2 : 1];
  const std::int64_t n = a.shape[of_adjoint ? 1 : 2];
  Factors factors{method, fill, room(a.dtype, m, n), of_adjoint};
  if (method == Method::lu || method == Method::ldl) factors.order = room(Dtype::int32, m);
  if (method == Method::qr || method == Method::ldl) factors.extra = room(a.dtype, std::min(m, n));
  factors.norm = room(real_dtype(a.dtype), 1);
  return factors;
}

Factors laid_out(WorkspaceLayout& layout, const Problem& problem) {
  const std::int64_t count = Spec::contiguous(Dtype::uint8, batch_of(problem.a, 2)).size();
  return laid_out(layout, problem.method, problem.fill,
                  Spec::contiguous(problem.factors_dtype, {count, problem.rows(), problem.columns()}, problem.a.device),
                  true);
}

void add_order(Work& work, const Region& exchanges, const Region& order) {
  add<ops::OrderOfExchanges>(work, {.description = "follow the row exchanges",
                                    .operands = {order, exchanges},
                                    .dtype = Dtype::float32,
                                    .weight = 8});
}

void add_ldl(Work& work, const Factors& factors) {
  const Region& a = factors.packed;
  const bool hermitian = factors.is_hermitian_ldl();
  // cuSOLVER waits for the stream, takes one matrix at a call, and has no routine for a Hermitian one.
  const bool prefers_own = work.problem.provider.empty() ? !work.on_cpu() : work.problem.provider == "small";
  const std::optional<Region> exchanges = prefers_own ? std::nullopt : routines(work, a).ldl(work, a, hermitian);
  if (!exchanges) {
    work.providers_used.insert("small");
    const Region arrivals = work.temporary(Dtype::int32, members(a), 1);
    work.builder.zero(arrivals);
    add<ops::FactorLdl>(work, {.description = "Bunch and Kaufman's LDL",
                               .operands = {a, factors.order, factors.extra, arrivals},
                               .mode = hermitian ? 1 : 0,
                               .weight = rows(a),
                               .cooperates = true});
    return;
  }
  add<ops::SplitBlocks>(
      work, {.description = "take D out of L", .operands = {exchanges, a, factors.extra}, .dtype = a.spec.dtype});
  add<ops::ExchangeEarlierColumns>(
      work, {.description = "put L's rows in order", .operands = {factors.extra, a, exchanges}, .weight = rows(a)});
  add_order(work, *exchanges, factors.order.value());
}

/// A large one goes as a few strips of columns, each from the diagonal down.
void add_copy_of_lower_triangle(const Work& work, const Region& from, const Region& to) {
  const std::int64_t n = rows(from);
  const std::int64_t strip = n < 1024 ? n : round_up(divide_up(n, work.on_cpu() ? 16 : 2), 64);
  for (std::int64_t first = 0; first < n; first += strip) {
    const auto part = [&](const Region& whole) {
      return whole.sliced(1, first, n - first).sliced(2, first, std::min(strip, n - first));
    };
    work.copy(part(from), part(to));
  }
}

/// In place, on a copy of `original`.
void add_routine(Work& work, const Factors& factors, const Input& original) {
  const Region& a = factors.packed;
  const ScratchScope scope(work);
  if (a.spec.size() == 0) {
    if (factors.order) add_order(work, leading_rows(*factors.order, 0), *factors.order);
  } else if (factors.method == Method::lu) {
    add_order(work, routines(work, a).lu(work, a, original), factors.order.value());
  } else if (factors.method == Method::cholesky) {
    const Region info = work.temporary(Dtype::int32, members(a), 1);
    routines(work, a).cholesky(work, a, info);
    add_judging<ops::JudgeCholesky>(work, {"check the pivots", {diagonal_of(a), info, original.region}});
  } else if (factors.method == Method::qr && reflects_by_members(work, a)) {
    work.providers_used.insert("small");
    add<ops::FactorQr>(work, {.description = "Householder's QR", .operands = {a, factors.extra}, .weight = columns(a)});
  } else if (factors.method == Method::qr) {
    routines(work, a).qr(work, a, factors.extra.value());
  } else if (factors.method == Method::ldl) {
    add_ldl(work, factors);
  }
}

}  // namespace

Kind small_kind(Method method, Fill fill) {
  switch (method) {
    case Method::lu: return Kind::lu;
    case Method::cholesky: return Kind::cholesky;
    case Method::qr: return Kind::qr;
    case Method::ldl: return Kind::ldl;
    default: return fill >= Fill::upper ? Kind::upper : Kind::lower;
  }
}

bool reflects_by_members(const Work& work, const Region& packed) {
  if (!work.problem.provider.empty()) return work.problem.provider == "small";
  // cuSOLVER takes one matrix at a call, and a small one leaves most of the GPU idle.
  return !work.on_cpu() && members(packed) > 1 &&
         rows(packed) * columns(packed) <= std::min<std::int64_t>(members(packed), 64) * 64 * 64;
}

Factors temporary_factors(Work& work, Method method, const Input& a, bool for_solving) {
  return laid_out(work.builder.workspace(), method, a.fill, a.region.spec, for_solving);
}

Factors stored_factors(const Problem& problem, Place storage) {
  WorkspaceLayout layout;
  Factors factors = laid_out(layout, problem);
  factors.packed.place.buffer = storage.buffer;
  for (std::optional<Region>* part : {&factors.order, &factors.extra, &factors.norm}) {
    if (*part) (*part)->place.buffer = storage.buffer;
  }
  return factors;
}

std::int64_t storage_bytes(const Problem& problem) {
  WorkspaceLayout layout;
  laid_out(layout, problem);
  return static_cast<std::int64_t>(layout.bytes());
}

void add_factorization(Work& work, const Input& a, const Factors& factors, Checks checks) {
  const Region& packed = factors.packed;
  const Input source{factors.of_adjoint ? adjoint(a.region) : a.region, a.fill};
  const Method method = factors.method;
  if (suits_small(work, packed)) {
    add_small_step(work, {.kind = small_kind(method, a.fill),
                          .fill = a.fill,
                          .estimates = checks.estimates,
                          .allows_zero_pivot = checks.allows_zero_pivot,
                          .ports = {{Port::a, source.region},
                                    {Port::factors, packed},
                                    {Port::order, factors.order},
                                    {Port::extra, factors.extra},
                                    {Port::norm, factors.norm}}});
    return;
  }
  if (method == Method::cholesky && !factors.norm) {
    add_copy_of_lower_triangle(work, source.region, packed);
  } else {
    work.copy_whole(source, packed);
  }
  if (factors.norm && method != Method::qr) add_norm(work, {packed}, *factors.norm);
  add_routine(work, factors, source);
  if (factors.norm && method == Method::qr) add_norm(work, {packed, Fill::upper}, *factors.norm);
  if (method != Method::cholesky) {
    add_judging<ops::JudgePivots>(
        work, {.description = "check the pivots",
               .operands = {diagonal_of(packed), method == Method::ldl ? factors.extra : std::nullopt,
                            method == Method::lu && checks.estimates ? factors.norm : std::nullopt},
               .mode = checks.allows_zero_pivot ? 0 : 1});
  }
  if (checks.estimates) add_condition_estimate(work, factors);
}

}  // namespace gnomon::linalg::dense
