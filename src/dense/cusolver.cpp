// cuSOLVER's factorisations.

#include "dense/cusolver_library.hpp"

namespace gnomon::linalg::dense::cusolver {

Region Cusolver::lu(Work& work, const Region& a, const Input& original) const {
  if (rows(a) == columns(a) && suits_batched(a, 512)) return batched_lu(work, a, original);
  const cudaDataType type = data_type(a.spec.dtype);
  const std::int64_t m = rows(a);
  const std::int64_t n = columns(a);
  Region exchanges = work.temporary(Dtype::int64, members(a), std::min(m, n));
  add_calls(work, {"getrf",
                   {a, exchanges},
                   [=](const Handle& handle, Scratch& scratch) {
                     return api().cusolverDnXgetrf_bufferSize(handle.solver, handle.params, m, n, type, nullptr, m,
                                                              type, &scratch.device_bytes, &scratch.host_bytes);
                   },
                   [=](const Handle& handle, const Addresses& at, const Scratch& scratch) {
                     return api().cusolverDnXgetrf(
                         handle.solver, handle.params, m, n, type, at[0], m, static_cast<std::int64_t*>(at[1]), type,
                         scratch.device, scratch.device_bytes, scratch.host, scratch.host_bytes, scratch.info);
                   }});
  // The low half of each.
  exchanges.spec.dtype = Dtype::int32;
  for (std::int64_t& stride : exchanges.spec.strides) stride *= 2;
  return exchanges;
}

std::optional<Region> Cusolver::ldl(Work& work, const Region& a, bool hermitian) const {
  if (hermitian) return std::nullopt;
  auto* const ask = typed<decltype(cusolverDnSsytrf_bufferSize)>(a.spec.dtype, "sytrf_bufferSize");
  auto* const sytrf = typed<decltype(cusolverDnSsytrf)>(a.spec.dtype, "sytrf");
  const int n = height(a);
  Region exchanges = work.temporary(Dtype::int32, members(a), n);
  add_calls(work, {"sytrf",
                   {a, exchanges},
                   [=](const Handle& handle, Scratch& scratch) {
                     return ask(handle.solver, n, nullptr, n, &scratch.elements);
                   },
                   [=](const Handle& handle, const Addresses& at, const Scratch& scratch) {
                     return sytrf(handle.solver, CUBLAS_FILL_MODE_LOWER, n, floats(at[0]), n, static_cast<int*>(at[1]),
                                  floats(scratch.device), scratch.elements, scratch.info);
                   },
                   std::nullopt,
                   false,
                   true});
  return exchanges;
}

void Cusolver::cholesky(Work& work, const Region& a, const Region& info) const {
  const int n = height(a);
  if (suits_batched(a, 2048)) {
    auto* const potrf = typed<decltype(cusolverDnSpotrfBatched)>(a.spec.dtype, "potrfBatched");
    const auto call = [=, count = static_cast<int>(members(a))](const Handle& handle, const Addresses& at,
                                                                const Scratch& scratch) {
      return potrf(handle.solver, CUBLAS_FILL_MODE_LOWER, n, static_cast<float**>(at[1]), n, scratch.info, count);
    };
    add_calls(work, {"potrfBatched", {a, add_addresses(work, a)}, {}, call, info, true});
    return;
  }
  const cudaDataType type = data_type(a.spec.dtype);
  add_calls(work, {"potrf",
                   {a},
                   [=](const Handle& handle, Scratch& scratch) {
                     return api().cusolverDnXpotrf_bufferSize(handle.solver, handle.params, CUBLAS_FILL_MODE_LOWER, n,
                                                              type, nullptr, n, type, &scratch.device_bytes,
                                                              &scratch.host_bytes);
                   },
                   [=](const Handle& handle, const Addresses& at, const Scratch& scratch) {
                     return api().cusolverDnXpotrf(handle.solver, handle.params, CUBLAS_FILL_MODE_LOWER, n, type, at[0],
                                                   n, type, scratch.device, scratch.device_bytes, scratch.host,
                                                   scratch.host_bytes, scratch.info);
                   },
                   info});
}

void Cusolver::qr(Work& work, const Region& a, const Region& taus) const {
  const cudaDataType type = data_type(a.spec.dtype);
  const std::int64_t m = rows(a);
  const std::int64_t n = columns(a);
  add_calls(work, {"geqrf",
                   {a, taus},
                   [=](const Handle& handle, Scratch& scratch) {
                     return api().cusolverDnXgeqrf_bufferSize(handle.solver, handle.params, m, n, type, nullptr, m,
                                                              type, nullptr, type, &scratch.device_bytes,
                                                              &scratch.host_bytes);
                   },
                   [=](const Handle& handle, const Addresses& at, const Scratch& scratch) {
                     return api().cusolverDnXgeqrf(handle.solver, handle.params, m, n, type, at[0], m, type, at[1],
                                                   type, scratch.device, scratch.device_bytes, scratch.host,
                                                   scratch.host_bytes, scratch.info);
                   }});
}

void Cusolver::form_q(Work& work, const Region& q, const Region& taus) const {
  const char* name = is_complex(q.spec.dtype) ? "ungqr" : "orgqr";
  auto* const ask = typed<decltype(cusolverDnSorgqr_bufferSize)>(q.spec.dtype, name + std::string("_bufferSize"));
  auto* const orgqr = typed<decltype(cusolverDnSorgqr)>(q.spec.dtype, name);
  const int m = height(q);
  const int n = width(q);
  const int k = height(taus);
  add_calls(work, {name,
                   {q, taus},
                   [=](const Handle& handle, Scratch& scratch) {
                     return ask(handle.solver, m, n, k, nullptr, m, nullptr, &scratch.elements);
                   },
                   [=](const Handle& handle, const Addresses& at, const Scratch& scratch) {
                     return orgqr(handle.solver, m, n, k, floats(at[0]), m, floats(at[1]), floats(scratch.device),
                                  scratch.elements, scratch.info);
                   }});
}

void Cusolver::multiply_by_q(Work& work, const Region& packed, const Region& taus, bool adjoint,
                             const Region& c) const {
  const bool complex = is_complex(c.spec.dtype);
  const char* name = complex ? "unmqr" : "ormqr";
  auto* const ask = typed<decltype(cusolverDnSormqr_bufferSize)>(c.spec.dtype, name + std::string("_bufferSize"));
  auto* const ormqr = typed<decltype(cusolverDnSormqr)>(c.spec.dtype, name);
  const cublasOperation_t form = !adjoint ? CUBLAS_OP_N : complex ? CUBLAS_OP_C : CUBLAS_OP_T;
  const int m = height(c);
  const int n = width(c);
  const int k = height(taus);
  add_calls(work, {name,
                   {packed, taus, c},
                   [=](const Handle& handle, Scratch& scratch) {
                     return ask(handle.solver, CUBLAS_SIDE_LEFT, form, m, n, k, nullptr, m, nullptr, nullptr, m,
                                &scratch.elements);
                   },
                   [=](const Handle& handle, const Addresses& at, const Scratch& scratch) {
                     return ormqr(handle.solver, CUBLAS_SIDE_LEFT, form, m, n, k, floats(at[0]), m, floats(at[1]),
                                  floats(at[2]), m, floats(scratch.device), scratch.elements, scratch.info);
                   }});
}

}  // namespace gnomon::linalg::dense::cusolver
