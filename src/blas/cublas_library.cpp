#include "blas/cublas_library.hpp"

#include "core/format.hpp"
#include "cuda/toolkit.hpp"

namespace gnomon::linalg {
namespace {

void* new_handle() {
  cublasHandle_t handle = nullptr;
  check(cublas().cublasCreate(&handle), "cublasCreate");
  return handle;
}

cuda::HandlePool& handles() {
  static auto* const pool = new cuda::HandlePool(new_handle, false);
  return *pool;
}

}  // namespace

std::string version_by_property(const Library& library, const char* function) {
  std::array<int, 3> parts{};
  for (const libraryPropertyType part : {MAJOR_VERSION, MINOR_VERSION, PATCH_LEVEL})
    library.get<decltype(cublasGetProperty)>(function)(part, &parts.at(part));
  return text("{}.{}.{}", parts[0], parts[1], parts[2]);
}

const CublasLibrary& cublas() {
  // It links to cuBLASLt, so the copy of that which the loader chooses must be open first.
  cublaslt();
  static const auto* const api = new CublasLibrary{cuda::open_toolkit_library({
      .name = "cuBLAS",
      .variable = "GNOMON_CUBLAS_LIBRARY",
      .file = "libcublas.so",
      .package = "nvidia-cublas",
      .folder = "cublas",
      .symbol = "cublasCreate_v2",
      .check = [](const Library& library) { return version_by_property(library, "cublasGetProperty"); },
  })};
  return *api;
}

CublasLease::CublasLease(const Context& context, void* workspace) : lease_(handles(), context) {
  check(cublas().cublasSetStream(handle(), context.stream()), "cublasSetStream");
  check(cublas().cublasSetWorkspace(handle(), workspace, workspace_bytes), "cublasSetWorkspace");
}

void CublasLease::prepare(Device device) { const cuda::HandlePool::Lease made(handles(), device); }

}  // namespace gnomon::linalg
