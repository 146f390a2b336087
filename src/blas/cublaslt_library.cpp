#include "blas/cublaslt_library.hpp"

#include <map>
#include <mutex>

#include "core/format.hpp"
#include "cuda/toolkit.hpp"

namespace gnomon::linalg {
namespace {

std::string version_of(const Library& library) {
  const std::size_t version = library.get<decltype(cublasLtGetVersion)>("cublasLtGetVersion")();
  return text("{}.{}.{}", version / 10000, version / 100 % 100, version % 100);
}

}  // namespace

const CublasLtLibrary& cublaslt() {
  static const auto* const api = new CublasLtLibrary{cuda::open_toolkit_library({
      .name = "cuBLASLt",
      .variable = "GNOMON_CUBLASLT_LIBRARY",
      .file = "libcublasLt.so",
      .package = "nvidia-cublas",
      .folder = "cublas",
      .symbol = "cublasLtMatmul",
      .check = version_of,
  })};
  return *api;
}

cublasLtHandle_t cublaslt_handle(Device device) {
  static std::mutex mutex;
  static auto* const handles = new std::map<int, cublasLtHandle_t>;
  const std::lock_guard lock(mutex);
  cublasLtHandle_t& handle = (*handles)[device.index()];
  if (handle == nullptr) check(cublaslt().cublasLtCreate(&handle), "cublasLtCreate");
  return handle;
}

void check(cublasStatus_t status, const char* call) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  if (status == CUBLAS_STATUS_ALLOC_FAILED) fail<MemoryError>("{} ran out of memory", call);
  fail<LibraryError>("{} failed: {}", call, cublaslt().cublasLtGetStatusString(status));
}

}  // namespace gnomon::linalg
