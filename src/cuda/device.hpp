#pragma once

// What the families ask of a GPU, without CUDA's headers. In a CPU-only build, absent.cpp answers.

#include <gnomon/context.hpp>
#include <gnomon/runtime.hpp>
#include <mutex>

#include "core/shared.hpp"

namespace gnomon::cuda {

/// Why gpu_count() is zero, and what to do about it. Empty if it is not.
std::string why_no_gpu();

/// Makes a GPU's primary context current for the scope.
class GNOMON_SHARED DeviceScope {
 public:
  explicit DeviceScope(Device device);
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;
  ~DeviceScope();

 private:
  [[maybe_unused]] bool pushed_ = false;
};

/// Lets this thread build plans and load kernels while it, or another thread, captures a CUDA graph.
class SetupScope {
 public:
  explicit SetupScope(Device device);
  SetupScope(const SetupScope&) = delete;
  SetupScope& operator=(const SetupScope&) = delete;
  ~SetupScope();

 private:
  DeviceScope device_;
  [[maybe_unused]] int capture_mode_ = -1;  // to restore
};

/// For loading or unloading code, as cuFFT's planner does too. It locks only under compute-sanitizer, which hangs if
/// two threads do so at once.
std::unique_lock<std::mutex> turn_to_load_code();

/// A stream that waits for no other, for the scope. Needs a DeviceScope, and is absent from a build without CUDA.
class GNOMON_SHARED SideStream {
 public:
  SideStream();
  SideStream(const SideStream&) = delete;
  SideStream& operator=(const SideStream&) = delete;
  ~SideStream();

  [[nodiscard]] Stream handle() const { return stream_; }

 private:
  Stream stream_ = nullptr;
};

/// A word of host memory, zero at first, that kernels may write: reading it costs no copy. Needs a DeviceScope.
class HostFlag {
 public:
  explicit HostFlag(Device device);
  HostFlag(const HostFlag&) = delete;
  HostFlag& operator=(const HostFlag&) = delete;
  ~HostFlag();

  [[nodiscard]] int* address() const { return word_; }

 private:
  int* word_ = nullptr;
};

std::shared_ptr<Allocator> make_stream_ordered_allocator(Device device);

// These act on the context's stream, and need a DeviceScope.
GNOMON_SHARED void synchronize(const Context& context);
bool is_capturing(const Context& context);
GNOMON_SHARED void copy_bytes(const Context& context, void* destination, const void* source, std::size_t bytes);
void zero_bytes(const Context& context, void* destination, std::size_t bytes);
void set_word(const Context& context, void* destination, std::uint32_t word);

/// Later work on `stream` waits for what is now queued on `other`. Needs a DeviceScope.
GNOMON_SHARED void order_after(Stream stream, Stream other);

/// Waits for every stream. Needs a DeviceScope.
void synchronize_device();

/// True for host memory that a copy may read after its call has returned. Needs a DeviceScope.
bool is_page_locked(const void* address);

/// The driver, NVRTC, nvJitLink and cuRAND.
std::vector<LibraryStatus> library_statuses();

/// A named range in Nsight's timeline. It costs a few nanoseconds when no profiler is attached.
class ProfilerRange {
 public:
  explicit ProfilerRange(const char* name);
  ProfilerRange(const ProfilerRange&) = delete;
  ProfilerRange& operator=(const ProfilerRange&) = delete;
  ~ProfilerRange();
};

}  // namespace gnomon::cuda
