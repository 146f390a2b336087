#pragma once

#include <cufftXt.h>

#include "core/loader.hpp"

namespace gnomon::fft {

struct CufftLibrary {
  Library library;
  GNOMON_FUNCTION(cufftCreate);
  GNOMON_FUNCTION(cufftDestroy);
  GNOMON_FUNCTION(cufftSetAutoAllocation);
  GNOMON_FUNCTION(cufftSetStream);
  GNOMON_FUNCTION(cufftSetWorkArea);
  GNOMON_FUNCTION(cufftXtMakePlanMany);
  GNOMON_FUNCTION(cufftXtExec);

  using SetCallback = cufftResult(cufftHandle, const char*, const void*, std::size_t, cufftXtCallbackType, void**);
  /// Under CUDA 12 the plain name has an older signature. Null before CUDA 12.8.
  SetCallback* set_callback = library.find<SetCallback>(
      library.version().starts_with("11.") ? "__cufftXtSetJITCallback_12_7" : "cufftXtSetJITCallback");
};

/// Throws LibraryError if it is missing.
const CufftLibrary& cufft();

/// Throws MemoryError or LibraryError, naming `call`, unless `result` is success.
void check(cufftResult result, const char* call);

}  // namespace gnomon::fft
