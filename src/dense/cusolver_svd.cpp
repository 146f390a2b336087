// cuSOLVER's three ways to an SVD.

#include "dense/cusolver_library.hpp"
#include "dense/repetition.hpp"

namespace gnomon::linalg::dense::cusolver {
namespace {

/// QR steps: the slowest where there are vectors, and the surest.
void add_gesvd(Work& work, const Region& a, const Region& values, const std::optional<Region>& u,
               const std::optional<Region>& vh, const Region& info) {
  const cudaDataType type = data_type(a.spec.dtype);
  const cudaDataType real = data_type(values.spec.dtype);
  const std::int64_t m = rows(a);
  const std::int64_t n = columns(a);
  const signed char job = !u ? 'N' : columns(*u) > n ? 'A' : 'S';
  add_calls(work, {"gesvd",
                   {a, values, u.value_or(a), vh.value_or(a)},
                   [=](const Handle& handle, Scratch& scratch) {
                     return api().cusolverDnXgesvd_bufferSize(
                         handle.solver, handle.params, job, job, m, n, type, nullptr, m, real, nullptr, type, nullptr,
                         m, type, nullptr, n, type, &scratch.device_bytes, &scratch.host_bytes);
                   },
                   [=](const Handle& handle, const Addresses& at, const Scratch& scratch) {
                     return api().cusolverDnXgesvd(handle.solver, handle.params, job, job, m, n, type, at[0], m, real,
                                                   at[1], type, at[2], m, type, at[3], n, type, scratch.device,
                                                   scratch.device_bytes, scratch.host, scratch.host_bytes,
                                                   scratch.info);
                   },
                   info,
                   false,
                   true});
}

void add_gesvdj(Work& work, const Region& a, const Region& values, const Region& u, const Region& v,
                const Region& info) {
  auto* const ask = typed<decltype(cusolverDnSgesvdj_bufferSize)>(a.spec.dtype, "gesvdj_bufferSize");
  auto* const gesvdj = typed<decltype(cusolverDnSgesvdj)>(a.spec.dtype, "gesvdj");
  const int m = height(a);
  const int n = width(a);
  const int thin = columns(u) == n ? 1 : 0;
  add_calls(work, {"gesvdj",
                   {a, values, u, v},
                   [=](const Handle& handle, Scratch& scratch) {
                     return ask(handle.solver, CUSOLVER_EIG_MODE_VECTOR, thin, m, n, nullptr, m, nullptr, nullptr, m,
                                nullptr, n, &scratch.elements, handle.jacobi);
                   },
                   [=](const Handle& handle, const Addresses& at, const Scratch& scratch) {
                     return gesvdj(handle.solver, CUSOLVER_EIG_MODE_VECTOR, thin, m, n, floats(at[0]), m, floats(at[1]),
                                   floats(at[2]), m, floats(at[3]), n, floats(scratch.device), scratch.elements,
                                   scratch.info, handle.jacobi);
                   },
                   info,
                   false,
                   true});
}

/// By way of a polar decomposition. It perturbs a matrix that is nearly singular, and then raises `unfinished`.
void add_gesvdp(Work& work, const Region& a, const Region& values, bool vectors, const Region& u, const Region& v,
                const Region& info) {
  const cusolverEigMode_t mode = vectors ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR;
  const cudaDataType type = data_type(a.spec.dtype);
  const cudaDataType real = data_type(values.spec.dtype);
  const std::int64_t m = rows(a);
  const std::int64_t n = columns(a);
  const int thin = columns(u) == n ? 1 : 0;
  add_calls(work, {"gesvdp",
                   {a, values, u, v},
                   [=](const Handle& handle, Scratch& scratch) {
                     return api().cusolverDnXgesvdp_bufferSize(
                         handle.solver, handle.params, mode, thin, m, n, type, nullptr, m, real, nullptr, type, nullptr,
                         m, type, nullptr, n, type, &scratch.device_bytes, &scratch.host_bytes);
                   },
                   [=](const Handle& handle, const Addresses& at, const Scratch& scratch) {
                     double perturbation = 0;
                     const cusolverStatus_t status = api().cusolverDnXgesvdp(
                         handle.solver, handle.params, mode, thin, m, n, type, at[0], m, real, at[1], type, at[2], m,
                         type, at[3], n, type, scratch.device, scratch.device_bytes, scratch.host, scratch.host_bytes,
                         scratch.info, &perturbation);
                     if (perturbation != 0) *scratch.unfinished = 1;
                     return status;
                   },
                   info,
                   false,
                   true});
}

}  // namespace

std::optional<Region> Cusolver::svd(Work& work, const Region& a, const Region& values, const std::optional<Region>& u,
                                    const Region& info) const {
  constexpr std::int64_t least_for_polar = 160;
  if (!u && columns(a) < least_for_polar) {
    add_gesvd(work, a, values, std::nullopt, std::nullopt, info);
    return std::nullopt;
  }
  const Region v = work.temporary(a.spec.dtype, members(a), columns(a), columns(a));
  if (u && columns(a) < least_for_polar) {
    add_gesvdj(work, a, values, *u, v, info);
    return adjoint(v);
  }
  const auto add_quick = [&] {
    const ScratchScope scope(work);
    const Region spare = work.temporary_like(a);
    work.copy(a, spare);
    add_gesvdp(work, spare, values, u.has_value(), u ? *u : work.temporary_like(a), v, info);
  };
  add_attempt(work, add_quick, [&] {
    const Region vh = work.temporary_like(v);
    add_gesvd(work, a, values, u, vh, info);
    if (u) work.copy(adjoint(vh), v);
  });
  return adjoint(v);
}

}  // namespace gnomon::linalg::dense::cusolver
