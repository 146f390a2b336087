#pragma once

// cuSOLVER's functions and handles, and the loop over a batch.

#include <cusolverDn.h>

#include "blas/cublas_library.hpp"
#include "dense/routines.hpp"

namespace gnomon::linalg::dense::cusolver {

struct Interface {
  Library library;
  GNOMON_FUNCTION(cusolverDnCreate);
  GNOMON_FUNCTION(cusolverDnSetStream);
  GNOMON_FUNCTION(cusolverDnCreateParams);
  GNOMON_FUNCTION(cusolverDnCreateGesvdjInfo);
  GNOMON_FUNCTION(cusolverDnXgetrf);
  GNOMON_FUNCTION(cusolverDnXgetrf_bufferSize);
  GNOMON_FUNCTION(cusolverDnXpotrf);
  GNOMON_FUNCTION(cusolverDnXpotrf_bufferSize);
  GNOMON_FUNCTION(cusolverDnXgeqrf);
  GNOMON_FUNCTION(cusolverDnXgeqrf_bufferSize);
  GNOMON_FUNCTION(cusolverDnXsyevd);
  GNOMON_FUNCTION(cusolverDnXsyevd_bufferSize);
  GNOMON_FUNCTION(cusolverDnXsyevdx);
  GNOMON_FUNCTION(cusolverDnXsyevdx_bufferSize);
  GNOMON_FUNCTION(cusolverDnXgesvd);
  GNOMON_FUNCTION(cusolverDnXgesvd_bufferSize);
  GNOMON_FUNCTION(cusolverDnXgesvdp);
  GNOMON_FUNCTION(cusolverDnXgesvdp_bufferSize);
};

/// Throws LibraryError if it is missing.
const Interface& api();

/// A routine that has a name for each dtype, with the signature of float32's: they differ only in what pointers point
/// to.
template <class Function>
Function* typed(const Library& library, const char* prefix, Dtype dtype, const std::string& name) {
  return library.get<Function>(prefix + std::string(1, static_cast<char>(std::toupper(letter_of(dtype)))) + name);
}

template <class Function>
Function* typed(Dtype dtype, const std::string& name) {
  return typed<Function>(api().library, "cusolverDn", dtype, name);
}

inline float* floats(void* address) { return static_cast<float*>(address); }

/// A library's handle, with the settings that go with it.
struct Handle {
  cusolverDnHandle_t solver = nullptr;
  cusolverDnParams_t params = nullptr;
  gesvdjInfo_t jacobi = nullptr;
};

/// A call's workspace. While a routine is asked for its sizes, the addresses are null.
struct Scratch {
  std::size_t device_bytes = 0;
  std::size_t host_bytes = 0;
  /// In place of `device_bytes`, for the older routines.
  int elements = 0;
  void* device = nullptr;
  void* host = nullptr;
  int* info = nullptr;
  /// The execution's flag, in host memory.
  int* unfinished = nullptr;
};

struct Calls {
  const char* name;
  std::vector<Region> regions;
  std::function<cusolverStatus_t(const Handle&, Scratch&)> ask_sizes;
  std::function<cusolverStatus_t(const Handle&, const Addresses&, const Scratch&)> call;
  /// Where the infos go, if they can say more than the call's own status.
  std::optional<Region> info{};
  /// One call takes the whole batch.
  bool is_batched = false;
  /// The routine waits for the stream.
  bool waits = false;
};

void add_calls(Work& work, const Calls& calls);

/// The address of each member, for a batched routine.
Region add_addresses(Work& work, const Region& matrices);

/// True if one batched call beats a call for each member.
inline bool suits_batched(const Region& a, std::int64_t most_order) {
  return members(a) > 1 && members(a) <= std::numeric_limits<int>::max() &&
         rows(a) <= std::min(most_order, 32 * members(a));
}

class Cusolver final : public Routines {
 public:
  Region lu(Work& work, const Region& a, const Input& original) const override;
  std::optional<Region> ldl(Work& work, const Region& a, bool hermitian) const override;
  void cholesky(Work& work, const Region& a, const Region& info) const override;
  void qr(Work& work, const Region& a, const Region& taus) const override;
  void form_q(Work& work, const Region& q, const Region& taus) const override;
  void multiply_by_q(Work& work, const Region& packed, const Region& taus, bool adjoint,
                     const Region& c) const override;
  void substitute(Work& work, const StoredTriangle& a, const Region& x) const override;
  Region eigh(Work& work, const Region& a, const Region& values, bool vectors, std::int64_t first, std::int64_t count,
              const Region& info) const override;
  void eig(Work& work, const Region& a, const Region& values, const std::optional<Region>& vectors,
           const Region& info) const override;
  std::optional<Region> svd(Work& work, const Region& a, const Region& values, const std::optional<Region>& u,
                            const Region& info) const override;

 private:
  static Region batched_lu(Work& work, const Region& a, const Input& original);
};

}  // namespace gnomon::linalg::dense::cusolver
