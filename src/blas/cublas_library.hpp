#pragma once

#include <cublas_v2.h>

#include "blas/cublaslt_library.hpp"
#include "cuda/handle_pool.hpp"

namespace gnomon::linalg {

struct CublasLibrary {
  Library library;
  GNOMON_FUNCTION(cublasCreate);
  GNOMON_FUNCTION(cublasSetStream);
  GNOMON_FUNCTION(cublasSetWorkspace);
  GNOMON_FUNCTION(cublasSsymm);
  GNOMON_FUNCTION(cublasDsymm);
  GNOMON_FUNCTION(cublasCsymm);
  GNOMON_FUNCTION(cublasZsymm);
  GNOMON_FUNCTION(cublasChemm);
  GNOMON_FUNCTION(cublasZhemm);
  GNOMON_FUNCTION(cublasStrmm);
  GNOMON_FUNCTION(cublasDtrmm);
  GNOMON_FUNCTION(cublasCtrmm);
  GNOMON_FUNCTION(cublasZtrmm);
};

/// Throws LibraryError if it is missing.
const CublasLibrary& cublas();

/// Of a library of the toolkit, from its function such as cublasGetProperty.
std::string version_by_property(const Library& library, const char* function);

/// A handle that no other thread has for the scope. Needs a DeviceScope.
class CublasLease {
 public:
  /// What cuBLAS would keep for each handle, were it not given any.
  static constexpr std::size_t workspace_bytes = 32 << 20;

  CublasLease(const Context& context, void* workspace);
  /// Makes sure of a handle, so that the first execution need not.
  static void prepare(Device device);

  [[nodiscard]] cublasHandle_t handle() const { return static_cast<cublasHandle_t>(lease_.handle()); }

 private:
  cuda::HandlePool::Lease lease_;
};

}  // namespace gnomon::linalg
