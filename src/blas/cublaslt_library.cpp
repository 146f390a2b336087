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

cudaDataType data_type(Dtype dtype) {
  switch (dtype) {
    case Dtype::int8: return CUDA_R_8I;
    case Dtype::int32: return CUDA_R_32I;
    case Dtype::float4_e2m1x2: return static_cast<cudaDataType>(33);  // Named from CUDA 12.8 on.
    case Dtype::float8_e4m3: return CUDA_R_8F_E4M3;
    case Dtype::float8_e5m2: return CUDA_R_8F_E5M2;
    case Dtype::float16: return CUDA_R_16F;
    case Dtype::bfloat16: return CUDA_R_16BF;
    case Dtype::float32: return CUDA_R_32F;
    case Dtype::float64: return CUDA_R_64F;
    case Dtype::complex64: return CUDA_C_32F;
    case Dtype::complex128: return CUDA_C_64F;
    default: throw TypeError("cuBLASLt has no type " + std::string(name_of(dtype)));
  }
}

}  // namespace gnomon::linalg
