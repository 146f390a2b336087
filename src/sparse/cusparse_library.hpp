#pragma once

#include <cusparse.h>

#include "core/loader.hpp"
#include "cuda/handle_pool.hpp"

namespace gnomon::sparse::cusparse {

struct Interface {
  Library library;
  GNOMON_FUNCTION(cusparseCreate);
  GNOMON_FUNCTION(cusparseSetStream);
  GNOMON_FUNCTION(cusparseGetErrorString);
  GNOMON_FUNCTION(cusparseCreateCsr);
  GNOMON_FUNCTION(cusparseCreateCoo);
  GNOMON_FUNCTION(cusparseSpMatSetValues);
  GNOMON_FUNCTION(cusparseDestroySpMat);
  GNOMON_FUNCTION(cusparseCreateDnVec);
  GNOMON_FUNCTION(cusparseDestroyDnVec);
  GNOMON_FUNCTION(cusparseCreateDnMat);
  GNOMON_FUNCTION(cusparseDestroyDnMat);
  GNOMON_FUNCTION(cusparseSpMV_bufferSize);
  GNOMON_FUNCTION(cusparseSpMV);
  GNOMON_FUNCTION(cusparseSpMM_bufferSize);
  GNOMON_FUNCTION(cusparseSpMM_preprocess);
  GNOMON_FUNCTION(cusparseSpMM);
  /// Null before CUDA 12.4.
  decltype(::cusparseSpMV)* preprocess_vector = library.find<decltype(::cusparseSpMV)>("cusparseSpMV_preprocess");
};

/// Throws LibraryError if it is missing.
const Interface& api();
cuda::HandlePool& handles();
void check(cusparseStatus_t status, const char* call);

}  // namespace gnomon::sparse::cusparse
