// cuSOLVER's eigenvalue routines.

#include "core/format.hpp"
#include "dense/cusolver_library.hpp"

namespace gnomon::linalg::dense::cusolver {
namespace {

constexpr cublasFillMode_t lower = CUBLAS_FILL_MODE_LOWER;

cusolverEigMode_t mode_for(bool vectors) { return vectors ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR; }

/// False before CUDA 12.6.2, which brought the routine.
bool add_batched_eigh([[maybe_unused]] Work& work, [[maybe_unused]] const Region& a,
                      [[maybe_unused]] const Region& values, [[maybe_unused]] cusolverEigMode_t mode,
                      [[maybe_unused]] const Region& info) {
#if CUSOLVER_VERSION >= 11701
  auto* const ask =
      api().library.find<decltype(cusolverDnXsyevBatched_bufferSize)>("cusolverDnXsyevBatched_bufferSize");
  auto* const syev = api().library.find<decltype(cusolverDnXsyevBatched)>("cusolverDnXsyevBatched");
  if (syev == nullptr) return false;
  const cudaDataType type = data_type(a.spec.dtype);
  const cudaDataType real = data_type(values.spec.dtype);
  const std::int64_t n = rows(a);
  // It refuses much larger batches, and its workspace grows with them.
  const std::int64_t most = std::clamp<std::int64_t>((1 << 26) / (n * n), 1, 1 << 14);
  for (std::int64_t first = 0; first < members(a); first += most) {
    const std::int64_t count = std::min(most, members(a) - first);
    add_calls(work, {"syevBatched",
                     {a.sliced(0, first, count), values.sliced(0, first, count)},
                     [=](const Handle& handle, Scratch& scratch) {
                       return ask(handle.solver, handle.params, mode, lower, n, type, nullptr, n, real, nullptr, type,
                                  &scratch.device_bytes, &scratch.host_bytes, count);
                     },
                     [=](const Handle& handle, const Addresses& at, const Scratch& scratch) {
                       return syev(handle.solver, handle.params, mode, lower, n, type, at[0], n, real, at[1], type,
                                   scratch.device, scratch.device_bytes, scratch.host, scratch.host_bytes, scratch.info,
                                   count);
                     },
                     info.sliced(0, first, count),
                     true,
                     true});
  }
  return true;
#else
  return false;
#endif
}

}  // namespace

Region Cusolver::eigh(Work& work, const Region& a, const Region& values, bool vectors, std::int64_t first,
                      std::int64_t count, const Region& info) const {
  const cusolverEigMode_t mode = mode_for(vectors);
  const std::int64_t n = rows(a);
  if (members(a) > 1 && n <= 1024 && add_batched_eigh(work, a, values, mode, info)) {
    if (first > 0) {
      const Region all = work.temporary_like(values);
      work.copy(values, all);
      work.copy(all.sliced(1, first, count), leading_rows(values, count));
    }
    return a.sliced(2, first, count);
  }
  const cudaDataType type = data_type(a.spec.dtype);
  const cudaDataType real = data_type(values.spec.dtype);
  const auto ask = [=](const Handle& handle, Scratch& scratch) {
    double unused = 0;
    std::int64_t found = 0;
    if (count == n)
      return api().cusolverDnXsyevd_bufferSize(handle.solver, handle.params, mode, lower, n, type, nullptr, n, real,
                                               nullptr, type, &scratch.device_bytes, &scratch.host_bytes);
    return api().cusolverDnXsyevdx_bufferSize(handle.solver, handle.params, mode, CUSOLVER_EIG_RANGE_I, lower, n, type,
                                              nullptr, n, &unused, &unused, first + 1, first + count, &found, real,
                                              nullptr, type, &scratch.device_bytes, &scratch.host_bytes);
  };
  const auto call = [=](const Handle& handle, const Addresses& at, const Scratch& scratch) {
    double unused = 0;
    std::int64_t found = 0;
    if (count == n) {
      return api().cusolverDnXsyevd(handle.solver, handle.params, mode, lower, n, type, at[0], n, real, at[1], type,
                                    scratch.device, scratch.device_bytes, scratch.host, scratch.host_bytes,
                                    scratch.info);
    }
    return api().cusolverDnXsyevdx(handle.solver, handle.params, mode, CUSOLVER_EIG_RANGE_I, lower, n, type, at[0], n,
                                   &unused, &unused, first + 1, first + count, &found, real, at[1], type,
                                   scratch.device, scratch.device_bytes, scratch.host, scratch.host_bytes,
                                   scratch.info);
  };
  add_calls(work, {count == n ? "syevd" : "syevdx", {a, values}, ask, call, info, false, true});
  return a;
}

void Cusolver::eig(Work& work, [[maybe_unused]] const Region& a, [[maybe_unused]] const Region& values,
                   [[maybe_unused]] const std::optional<Region>& vectors, [[maybe_unused]] const Region& info) const {
#if CUSOLVER_VERSION >= 11701
  auto* const ask = api().library.find<decltype(cusolverDnXgeev_bufferSize)>("cusolverDnXgeev_bufferSize");
  if (auto* const geev = api().library.find<decltype(cusolverDnXgeev)>("cusolverDnXgeev")) {
    const cudaDataType type = data_type(a.spec.dtype);
    const cusolverEigMode_t mode = mode_for(vectors.has_value());
    const std::int64_t n = rows(a);
    const Region right = vectors ? *vectors : work.temporary_like(a);
    add_calls(work, {"geev",
                     {a, values, right},
                     [=](const Handle& handle, Scratch& scratch) {
                       return ask(handle.solver, handle.params, mode_for(false), mode, n, type, nullptr, n, type,
                                  nullptr, type, nullptr, 1, type, nullptr, n, type, &scratch.device_bytes,
                                  &scratch.host_bytes);
                     },
                     [=](const Handle& handle, const Addresses& at, const Scratch& scratch) {
                       return geev(handle.solver, handle.params, mode_for(false), mode, n, type, at[0], n, type, at[1],
                                   type, nullptr, 1, type, at[2], n, type, scratch.device, scratch.device_bytes,
                                   scratch.host, scratch.host_bytes, scratch.info);
                     },
                     info,
                     false,
                     true});
    return;
  }
#endif
  fail<LibraryError>(
      "{}: on a GPU it needs the cuSOLVER of CUDA 12.6.2 or later, to build with and to run; this one is {}",
      work.builder.operation(), api().library.version());
}

}  // namespace gnomon::linalg::dense::cusolver
