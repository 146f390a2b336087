#include "blas/cblas_library.hpp"

#include "core/format.hpp"
#include "core/os.hpp"

namespace gnomon::linalg {
namespace {

/// The limits that hold now on OpenBLAS, and the count that it had before the first of them.
struct OpenblasLimits {
  os::ForkSafeMutex mutex;
  int holders = 0;
  int unlimited = 0;
};

OpenblasLimits& openblas_limits() {
  static auto* const limits = new OpenblasLimits;
  return *limits;
}
[[maybe_unused]] const auto& openblas_limits_at_load = openblas_limits();

}  // namespace

std::string cblas::checked_version(const Library& library) {
  if (auto* const configuration = library.find<const char*()>("openblas_get_config")) {
    std::string words = configuration();
    if (words.find("USE64BITINT") != std::string::npos) fail<LibraryError>("{} takes 64-bit integers", library.path());
    return words;
  }
  if (auto* const describe = library.find<void(char*, int)>("MKL_Get_Version_String")) {
    std::array<char, 256> words{};
    describe(words.data(), words.size() - 1);
    return words.data();
  }
  return "of unknown make";
}

cblas::ThreadLimit::ThreadLimit(int threads) {
  const Interface& api = interface();
  if (api.mkl_threads != nullptr && threads < api.mkl_threads()) mkl_before_ = api.set_mkl_threads(threads);
  if (api.openblas_threads == nullptr) return;
  OpenblasLimits& limits = openblas_limits();
  const std::lock_guard lock(limits.mutex);
  if (threads >= (limits.holders > 0 ? limits.unlimited : api.openblas_threads())) return;
  if (limits.holders++ == 0) limits.unlimited = api.openblas_threads();
  holds_openblas_ = true;
  api.set_openblas_threads(std::min(threads, api.openblas_threads()));
}

cblas::ThreadLimit::~ThreadLimit() {
  if (mkl_before_) interface().set_mkl_threads(*mkl_before_);
  if (!holds_openblas_) return;
  OpenblasLimits& limits = openblas_limits();
  const std::lock_guard lock(limits.mutex);
  if (--limits.holders == 0) interface().set_openblas_threads(limits.unlimited);
}

const cblas::Interface& cblas::interface() {
  // The libraries that know today's processors come first.
  static const auto* const opened = new Interface{Library::open({
      .name = "CBLAS",
      .variable = "GNOMON_CBLAS_LIBRARY",
      .files = {"libscipy_openblas.so", "libmkl_rt.so.3", "libmkl_rt.so.2", "libopenblas.so.0", "libcblas.so.3",
                "libblas.so.3"},
      .package_folders = {"scipy_openblas32/lib", "../.."},
      .symbol = "cblas_sgemm",
      .check = checked_version,
      .advice =
          "OpenBLAS and MKL work, with 32-bit integers: pip install scipy-openblas32, or apt install libopenblas0.",
      .other_prefix = "scipy_",
  })};
  return *opened;
}

}  // namespace gnomon::linalg
