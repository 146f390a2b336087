#include "core/format.hpp"
#include "cuda/toolkit.hpp"

namespace gnomon::cuda {
namespace {

std::string check_curand(const Library& library) {
  int version = 0;
  library.get<int(int*)>("curandGetVersion")(&version);
  return text("{}.{}.{}", version / 1000, version % 1000 / 100, version % 100);
}

}  // namespace

const Library& curand_library() {
  static const auto* const library = new Library(open_toolkit_library({
      .name = "cuRAND",
      .variable = "GNOMON_CURAND_LIBRARY",
      .file = "libcurand.so",
      .package = "nvidia-curand",
      .folder = "curand",
      .symbol = "curandGetVersion",
      .check = check_curand,
      .fixed_version = 10,
  }));
  return *library;
}

}  // namespace gnomon::cuda
