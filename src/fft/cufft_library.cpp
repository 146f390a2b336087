#include "fft/cufft_library.hpp"

#include "core/format.hpp"
#include "cuda/toolkit.hpp"
#include "fft/provider.hpp"

namespace gnomon::fft {
namespace {

std::string version_of(const Library& library) {
  const auto part = [get = library.get<decltype(cufftGetProperty)>("cufftGetProperty")](libraryPropertyType which) {
    int value = 0;
    check(get(which, &value), "cufftGetProperty");
    return value;
  };
  if (part(MAJOR_VERSION) < 11) fail<LibraryError>("{} is version {}", library.path(), part(MAJOR_VERSION));
  return text("{}.{}.{}", part(MAJOR_VERSION), part(MINOR_VERSION), part(PATCH_LEVEL));
}

const char* meaning_of(cufftResult result) {
  switch (result) {
    case CUFFT_INVALID_SIZE:
      return "the size is past its limits: beyond 2^32 elements, or 2^31 in an odd real length, lengths may have no "
             "prime factor above 127";
    case CUFFT_INVALID_VALUE: return "a parameter is invalid";
    case CUFFT_INTERNAL_ERROR: return "an internal error, which may be a lack of memory";
    case CUFFT_EXEC_FAILED: return "its kernel did not launch";
    case CUFFT_NOT_SUPPORTED: return "it does not support these parameters";
    default: return "see cufftResult in cufft.h";
  }
}

}  // namespace

const CufftLibrary& cufft() {
  static const auto* const api = new CufftLibrary{cuda::open_toolkit_library({
      .name = "cuFFT",
      .variable = "GNOMON_CUFFT_LIBRARY",
      .file = "libcufft.so",
      .version_offset = -1,
      .package = "nvidia-cufft",
      .folder = "cufft",
      .symbol = "cufftXtMakePlanMany",
      .check = version_of,
  })};
  return *api;
}

void check(cufftResult result, const char* call) {
  if (result == CUFFT_SUCCESS) return;
  if (result == CUFFT_ALLOC_FAILED) fail<MemoryError>("{} ran out of memory", call);
  fail<LibraryError>("{} failed with status {}: {}", call, static_cast<int>(result), meaning_of(result));
}

std::optional<LibraryStatus> cufft_status() {
  return status_of("cuFFT", [] { return cufft().library; });
}

}  // namespace gnomon::fft
