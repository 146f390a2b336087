#pragma once

#include <cublasLt.h>

#include <gnomon/spec.hpp>

#include "core/loader.hpp"
#include "cuda/data_type.hpp"

namespace gnomon::linalg {

struct CublasLtLibrary {
  Library library;
  GNOMON_FUNCTION(cublasLtCreate);
  GNOMON_FUNCTION(cublasLtGetStatusString);
  GNOMON_FUNCTION(cublasLtMatmul);
  GNOMON_FUNCTION(cublasLtMatmulAlgoCapGetAttribute);
  GNOMON_FUNCTION(cublasLtMatmulAlgoCheck);
  GNOMON_FUNCTION(cublasLtMatmulAlgoConfigGetAttribute);
  GNOMON_FUNCTION(cublasLtMatmulAlgoConfigSetAttribute);
  GNOMON_FUNCTION(cublasLtMatmulAlgoGetHeuristic);
  GNOMON_FUNCTION(cublasLtMatmulAlgoGetIds);
  GNOMON_FUNCTION(cublasLtMatmulAlgoInit);
  GNOMON_FUNCTION(cublasLtMatmulDescInit_internal);
  GNOMON_FUNCTION(cublasLtMatmulDescSetAttribute);
  GNOMON_FUNCTION(cublasLtMatmulPreferenceInit_internal);
  GNOMON_FUNCTION(cublasLtMatmulPreferenceSetAttribute);
  GNOMON_FUNCTION(cublasLtMatrixLayoutInit_internal);
  GNOMON_FUNCTION(cublasLtMatrixLayoutSetAttribute);
};

/// Throws LibraryError if it is missing.
const CublasLtLibrary& cublaslt();

/// The GPU's one handle. It holds no stream and no workspace, so all threads share it. Needs a SetupScope.
cublasLtHandle_t cublaslt_handle(Device device);

using cuda::data_type;

/// True for a status that says that the library has no such product.
inline bool is_refusal(cublasStatus_t status) {
  return status == CUBLAS_STATUS_NOT_SUPPORTED || status == CUBLAS_STATUS_INVALID_VALUE;
}

/// Throws MemoryError or LibraryError, naming `call`, unless `status` is success.
void check(cublasStatus_t status, const char* call);

template <class T>
void set(cublasLtMatmulDescOpaque_t& description, cublasLtMatmulDescAttributes_t attribute, const T& value) {
  check(cublaslt().cublasLtMatmulDescSetAttribute(&description, attribute, &value, sizeof value),
        "cublasLtMatmulDescSetAttribute");
}
template <class T>
void set(cublasLtMatrixLayoutOpaque_t& layout, cublasLtMatrixLayoutAttribute_t attribute, const T& value) {
  check(cublaslt().cublasLtMatrixLayoutSetAttribute(&layout, attribute, &value, sizeof value),
        "cublasLtMatrixLayoutSetAttribute");
}
template <class T>
void set(cublasLtMatmulPreferenceOpaque_t& preference, cublasLtMatmulPreferenceAttributes_t attribute, const T& value) {
  check(cublaslt().cublasLtMatmulPreferenceSetAttribute(&preference, attribute, &value, sizeof value),
        "cublasLtMatmulPreferenceSetAttribute");
}

}  // namespace gnomon::linalg
