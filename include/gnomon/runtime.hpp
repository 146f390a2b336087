#pragma once

#include <gnomon/spec.hpp>
#include <string>
#include <vector>

namespace gnomon {

/// Such as "0.1.0".
GNOMON_API std::string_view version();
/// False when Gnomon was built without CUDA's headers.
GNOMON_API bool built_with_cuda();
/// The number of usable GPUs. This starts the CUDA driver, if there is one.
GNOMON_API int gpu_count();

struct GpuProperties {
  std::string name;
  int architecture = 0;  ///< 90 for compute capability 9.0.
  int multiprocessors = 0;
  std::size_t memory_bytes = 0;
  std::size_t shared_bytes_per_block = 0;
  std::size_t shared_bytes_per_multiprocessor = 0;
};

/// Throws DeviceError if there is no such GPU.
GNOMON_API const GpuProperties& gpu_properties(int index);

struct LibraryStatus {
  std::string name;
  bool found = false;
  std::string version;
  std::string path;
  std::string advice;  ///< When it is not found: why, the versions that work and how to install one.
};

/// Tries to open each library that Gnomon can use.
GNOMON_API std::vector<LibraryStatus> libraries();
/// Adds a site-packages folder to search for pip's copies of those libraries.
GNOMON_API void add_package_folder(const std::string& folder);

struct CacheStatus {
  std::size_t entries = 0;
  std::size_t bytes = 0;
  std::size_t limit = 0;
  std::string folder;  ///< Of the kernel cache; empty when that is turned off.
};

/// The plans and loaded kernels kept in memory. Their sizes are estimates of host plus device memory.
GNOMON_API CacheStatus plan_cache_status();
/// Evicts down to `bytes`. Plans that the caller holds, or that were captured in a CUDA graph, stay valid.
GNOMON_API void set_plan_cache_limit(std::size_t bytes);
GNOMON_API void clear_plan_cache();

/// The compiled kernels kept on disk.
GNOMON_API CacheStatus kernel_cache_status();
GNOMON_API void clear_kernel_cache();

/// Devices, libraries and caches, as `gnomon info` prints them.
GNOMON_API std::string describe_runtime();

}  // namespace gnomon
