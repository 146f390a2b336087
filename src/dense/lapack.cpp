#include "core/format.hpp"
#include "dense/lapack_calls.hpp"
#include "dense/lapack_library.hpp"

namespace gnomon::linalg::dense {
namespace {

using lapack::add_calls;
using lapack::Scratch;

/// Past it the size of a workspace overflows inside the library.
void require_spectral_limit(const Work& work, std::int64_t order) {
  constexpr std::int64_t most = 20000;
  if (order > most)
    fail<ValueError>("{}: the order is {}, past the limit of {} for vectors on the CPU", work.builder.operation(),
                     order, most);
}

class Lapack final : public Routines {
  Region lu(Work& work, const Region& a, const Input& /*original*/) const override {
    Region exchanges = work.temporary(Dtype::int32, members(a), std::min(rows(a), columns(a)));
    const auto call = [getrf = lapack::Getrf(a.spec.dtype, "getrf"), m = height(a), n = width(a)](
                          const Addresses& at, const Scratch&) { return getrf(m, n, at[0], m, at[1]); };
    add_calls(work, {.name = "getrf", .regions = {a, exchanges}, .call = call, .has_work = false});
    return exchanges;
  }

  std::optional<Region> ldl(Work& work, const Region& a, bool hermitian) const override {
    Region exchanges = work.temporary(Dtype::int32, members(a), rows(a));
    const char* name = hermitian ? "hetrf" : "sytrf";
    const auto call = [sytrf = lapack::Sytrf(a.spec.dtype, name), n = height(a)](const Addresses& at,
                                                                                 const Scratch& scratch) {
      return sytrf('L', n, at[0], n, at[1], scratch.work, scratch.size);
    };
    add_calls(work, {name, {a, exchanges}, call});
    return exchanges;
  }

  void cholesky(Work& work, const Region& a, const Region& info) const override {
    const auto call = [potrf = lapack::Potrf(a.spec.dtype, "potrf"), n = height(a)](
                          const Addresses& at, const Scratch&) { return potrf('L', n, at[0], n); };
    add_calls(work, {.name = "potrf", .regions = {a}, .call = call, .has_work = false, .info = info});
  }

  void qr(Work& work, const Region& a, const Region& taus) const override {
    const auto call = [geqrf = lapack::Geqrf(a.spec.dtype, "geqrf"), m = height(a), n = width(a)](
                          const Addresses& at, const Scratch& scratch) {
      return geqrf(m, n, at[0], m, at[1], scratch.work, scratch.size);
    };
    add_calls(work, {"geqrf", {a, taus}, call});
  }

  void form_q(Work& work, const Region& q, const Region& taus) const override {
    const char* name = is_complex(q.spec.dtype) ? "ungqr" : "orgqr";
    const auto call = [orgqr = lapack::Orgqr(q.spec.dtype, name), m = height(q), n = width(q), k = height(taus)](
                          const Addresses& at, const Scratch& scratch) {
      return orgqr(m, n, k, at[0], m, at[1], scratch.work, scratch.size);
    };
    add_calls(work, {name, {q, taus}, call});
  }

  void multiply_by_q(Work& work, const Region& packed, const Region& taus, bool adjoint,
                     const Region& c) const override {
    const bool complex = is_complex(c.spec.dtype);
    const char* name = complex ? "unmqr" : "ormqr";
    // The routine writes on the diagonal for a moment, and others may be reading these factors.
    const ScratchScope scope(work);
    const Region own = work.temporary_like(packed);
    work.copy(packed, own);
    const auto call = [ormqr = lapack::Ormqr(c.spec.dtype, name),
                       form = !adjoint  ? 'N'
                              : complex ? 'C'
                                        : 'T',
                       m = height(c), n = width(c), k = height(taus)](const Addresses& at, const Scratch& scratch) {
      return ormqr('L', form, m, n, k, at[0], m, at[1], at[2], m, scratch.work, scratch.size);
    };
    add_calls(work, {name, {own, taus, c}, call});
  }

  void substitute(Work& work, const StoredTriangle& a, const Region& x) const override {
    const Dtype dtype = x.spec.dtype;
    const auto call = [trsm = lapack::Trsm(dtype, "trsm"), trsv = lapack::Trsv(dtype, "trsv"),
                       single = real_dtype(dtype) == Dtype::float32, triangle = a.lower ? 'L' : 'U',
                       form = "NTC"[static_cast<int>(a.form)], diagonal = a.unit_diagonal ? 'U' : 'N', m = height(x),
                       n = width(x), a_leading = leading(a.region),
                       x_leading = leading(x)](const Addresses& at, const Scratch&) {
      static constexpr std::complex<float> single_one = 1;
      static constexpr std::complex<double> double_one = 1;
      if (n == 1) return trsv(triangle, form, diagonal, m, at[0], a_leading, at[1], 1);
      return trsm('L', triangle, form, diagonal, m, n, single ? static_cast<const void*>(&single_one) : &double_one,
                  at[0], a_leading, at[1], x_leading);
    };
    add_calls(work,
              {.name = columns(x) == 1 ? "trsv" : "trsm", .regions = {a.region, x}, .call = call, .has_work = false});
  }

  Region eigh(Work& work, const Region& a, const Region& values, bool vectors, std::int64_t first, std::int64_t count,
              const Region& info) const override {
    if (count < rows(a))
      return some_eigenvalues(work, a, values, vectors, static_cast<int>(first), static_cast<int>(count), info);
    if (vectors) require_spectral_limit(work, rows(a));
    const bool complex = is_complex(a.spec.dtype);
    const char* name = complex ? "heevd" : "syevd";
    const int n = height(a);
    const int reals = !complex ? 0 : vectors ? 1 + 5 * n + 2 * n * n : n;
    const int integers = 3 + 5 * n;
    const auto call = [=, syevd = lapack::Syevd(a.spec.dtype, name), heevd = lapack::Heevd(a.spec.dtype, name),
                       job = vectors ? 'V' : 'N'](const Addresses& at, const Scratch& scratch) {
      return complex ? heevd(job, 'L', n, at[0], n, at[1], scratch.work, scratch.size, scratch.reals, reals,
                             scratch.integers, integers)
                     : syevd(job, 'L', n, at[0], n, at[1], scratch.work, scratch.size, scratch.integers, integers);
    };
    add_calls(work, {name, {a, values}, call, true, reals, integers, info});
    return a;
  }

  static Region some_eigenvalues(Work& work, const Region& a, const Region& values, bool vectors, int first, int count,
                                 const Region& info) {
    const bool complex = is_complex(a.spec.dtype);
    const char* name = complex ? "heevr" : "syevr";
    const int n = height(a);
    Region z = work.temporary(a.spec.dtype, members(a), n, vectors ? count : 0);
    const Region supports = work.temporary(Dtype::int32, members(a), 2 * rows(a));
    const auto call = [=, syevr = lapack::Syevr(a.spec.dtype, name), heevr = lapack::Heevr(a.spec.dtype, name),
                       job = vectors ? 'V' : 'N'](const Addresses& at, const Scratch& scratch) {
      const double zero = 0;
      int found = count;
      const auto with = [&](const auto& routine, auto... last) {
        return routine(job, 'I', 'L', n, at[0], n, &zero, &zero, first + 1, first + count, &zero, &found, at[1], at[2],
                       n, at[3], scratch.work, scratch.size, last..., scratch.integers, 10 * n);
      };
      const int status = complex ? with(heevr, scratch.reals, 24 * n) : with(syevr);
      return status == 0 && scratch.size >= 0 && found != count ? 1 : status;
    };
    add_calls(work, {name, {a, values, z, supports}, call, true, 24 * rows(a), 10 * rows(a), info});
    return z;
  }

  void eig(Work& work, const Region& a, const Region& values, const std::optional<Region>& vectors,
           const Region& info) const override {
    const bool complex = is_complex(a.spec.dtype);
    const auto call = [=, geev = lapack::Geev(a.spec.dtype, "geev"), job = vectors ? 'V' : 'N', n = height(a)](
                          const Addresses& at, const Scratch& scratch) {
      return complex ? geev('N', job, n, at[0], n, at[1], at[3], 1, at[3], n, scratch.work, scratch.size, scratch.reals)
                     : geev('N', job, n, at[0], n, at[1], at[2], at[3], 1, at[3], n, scratch.work, scratch.size);
    };
    add_calls(work, {"geev",
                     {a, values, values.sliced(2, columns(values) - 1, 1), vectors.value_or(a)},
                     call,
                     true,
                     2 * rows(a),
                     0,
                     info});
  }

  std::optional<Region> svd(Work& work, const Region& a, const Region& values, const std::optional<Region>& u,
                            const Region& info) const override {
    const bool complex = is_complex(a.spec.dtype);
    const std::int64_t k = columns(a);
    if (u) require_spectral_limit(work, k);
    const std::optional<Region> vh = u ? std::optional(work.temporary(a.spec.dtype, members(a), k, k)) : std::nullopt;
    const auto call = [=, of_real = lapack::RealGesdd(a.spec.dtype, "gesdd"),
                       of_complex = lapack::ComplexGesdd(a.spec.dtype, "gesdd"),
                       job = !u                ? 'N'
                             : columns(*u) > k ? 'A'
                                               : 'S',
                       m = height(a), n = width(a)](const Addresses& at, const Scratch& scratch) {
      const auto with = [&](const auto& routine, auto... reals) {
        return routine(job, m, n, at[0], m, at[1], at[2], m, at[3], n, scratch.work, scratch.size, reals...,
                       scratch.integers);
      };
      return complex ? with(of_complex, scratch.reals) : with(of_real);
    };
    const std::int64_t reals = !complex ? 0 : !u ? 7 * k : k * std::max(5 * k + 7, 2 * rows(a) + 2 * k + 1);
    add_calls(work, {"gesdd", {a, values, u.value_or(a), vh.value_or(a)}, call, true, reals, 8 * k, info});
    return vh;
  }
};

}  // namespace

const Routines& lapack_routines() {
  static const Lapack all;
  return all;
}

}  // namespace gnomon::linalg::dense
