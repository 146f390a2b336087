#include "sparse/cusparse_library.hpp"

#include "blas/cublas_library.hpp"
#include "core/format.hpp"
#include "cuda/toolkit.hpp"
#include "sparse/providers.hpp"

namespace gnomon::sparse {
namespace cusparse {
namespace {

void* new_handle() {
  cusparseHandle_t handle = nullptr;
  check(api().cusparseCreate(&handle), "cusparseCreate");
  return handle;
}

cuda::HandlePool& handles() {
  static auto* const pool = new cuda::HandlePool(new_handle, false);
  return *pool;
}

Library opened() {
  // It links to this, so the copy that the loader chooses must be open first.
  cuda::load_linker();
  return cuda::open_toolkit_library({
      .name = "cuSPARSE",
      .variable = "GNOMON_CUSPARSE_LIBRARY",
      .file = "libcusparse.so",
      .package = "nvidia-cusparse",
      .folder = "cusparse",
      .symbol = "cusparseSpMV",
      .check = [](const Library& library) { return linalg::version_by_property(library, "cusparseGetProperty"); },
      .fixed_version = 12,
  });
}

}  // namespace

const Interface& api() {
  static const auto* const functions = new Interface{opened()};
  return *functions;
}

Lease::Lease(const Context& context) : lease_(handles(), context) {
  check(api().cusparseSetStream(handle(), context.stream()), "cusparseSetStream");
}

Lease::Lease(Device device) : lease_(handles(), device) {}

void check(cusparseStatus_t status, const char* call) {
  if (status == CUSPARSE_STATUS_ALLOC_FAILED) fail<MemoryError>("{} ran out of memory", call);
  if (status != CUSPARSE_STATUS_SUCCESS)
    fail<LibraryError>("{} failed: {}", call, api().cusparseGetErrorString(status));
}

}  // namespace cusparse

std::optional<LibraryStatus> cusparse_status() {
  return status_of("cuSPARSE", [] { return cusparse::api().library; });
}

}  // namespace gnomon::sparse
