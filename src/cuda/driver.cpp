#include "cuda/driver.hpp"

#include <atomic>

#include "core/format.hpp"
#include "core/os.hpp"

namespace gnomon::cuda {
namespace {

constexpr const char* fork_advice =
    "CUDA was started before this process was forked, and a forked child cannot use it. "
    "Start child processes with 'spawn', or fork before the first use of the GPU";

std::atomic<bool>& forked_after_start() {
  static std::atomic<bool> forked = false;
  return forked;
}

int cuda_version_of(const Library& library) {
  int version = 0;
  if (library.get<decltype(cuDriverGetVersion)>("cuDriverGetVersion")(&version) != CUDA_SUCCESS) {
    fail<LibraryError>("{} does not report its version", library.path());
  }
  return version;
}

std::string check_driver(const Library& library) {
  const int version = cuda_version_of(library);
  std::string name = text("{}.{}", version / 1000, version % 1000 / 10);
  if (version < 12000) fail<LibraryError>("{} is for CUDA {}", library.path(), name);
  return name;
}

std::string explain(const Driver& api, CUresult result) {
  const char* name = nullptr;
  const char* meaning = nullptr;
  if (api.cuGetErrorName(result, &name) != CUDA_SUCCESS || api.cuGetErrorString(result, &meaning) != CUDA_SUCCESS) {
    return text("error {}", static_cast<int>(result));
  }
  return text("{} ({})", meaning, name);
}

Driver start() {
  try {
    Driver api{driver_library()};
    const CUresult result = api.cuInit(0);
    // This is how the driver answers in a child whose parent started it through another library.
    if (result == CUDA_ERROR_NOT_INITIALIZED) fail<DeviceError>("{}: {}", explain(api, result), fork_advice);
    if (result != CUDA_SUCCESS) fail<DeviceError>("the CUDA driver did not start: {}", explain(api, result));
    os::after_fork_in_child([] { forked_after_start() = true; });
    return api;
  } catch (const LibraryError& error) {
    throw DeviceError(error.what());
  }
}

}  // namespace

const Library& driver_library() {
  static const auto* const library = new Library(Library::open({
      .name = "The CUDA driver",
      .variable = "GNOMON_CUDA_LIBRARY",
      .files = {"libcuda.so.1"},
      .package_folders = {},
      .symbol = "cuInit",
      .check = check_driver,
      .advice = "A GPU needs NVIDIA's driver, version 525 or later (Debian: apt install nvidia-driver; Ubuntu: "
                "ubuntu-drivers install).",
  }));
  return *library;
}

const Driver& driver() {
  if (forked_after_start().load(std::memory_order_relaxed)) throw DeviceError(fork_advice);
  static const auto* const api = new Driver(start());
  return *api;
}

std::vector<int> usable_cuda_versions() {
  try {
    if (cuda_version_of(driver_library()) < 13000) return {12};
  } catch (const LibraryError&) {
    return {13, 12};  // Compiling needs no driver.
  }
  return {13, 12};
}

void check(CUresult result, const char* call) {
  if (result == CUDA_SUCCESS) return;
  const std::string message = text("{} failed: {}", call, explain(driver(), result));
  if (result == CUDA_ERROR_OUT_OF_MEMORY) throw MemoryError(message);
  throw DeviceError(message);
}

}  // namespace gnomon::cuda
