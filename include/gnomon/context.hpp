#pragma once

#include <gnomon/memory.hpp>

namespace gnomon {

/// Where and how work runs: a device, a stream, an allocator and a number of threads. Cheap to copy.
class GNOMON_API Context {
 public:
  /// The host. With `threads` zero: GNOMON_NUM_THREADS, or every core that the process may use.
  static Context cpu(int threads = 0);
  /// A GPU. The stream must outlive the arrays allocated on it. Throws DeviceError if there is no such GPU.
  static Context cuda(int index = 0, Stream stream = nullptr);
  /// cpu(), or cuda() on the default stream.
  static Context on(Device device);

  /// A copy that takes arrays and workspace from `allocator`.
  [[nodiscard]] Context with_allocator(std::shared_ptr<Allocator> allocator) const;
  /// A copy that, with the copies made from it, holds at most `bytes` at a time.
  [[nodiscard]] Context with_memory_limit(std::size_t bytes) const;

  [[nodiscard]] Device device() const { return device_; }
  [[nodiscard]] Stream stream() const { return stream_; }
  [[nodiscard]] int threads() const { return threads_; }
  [[nodiscard]] const std::shared_ptr<Allocator>& allocator() const { return allocator_; }

  /// Waits for the work queued on the stream. Work on the CPU is done when its call returns.
  void synchronize() const;

 private:
  Context(Device device, Stream stream, int threads, std::shared_ptr<Allocator> allocator);

  Device device_;
  Stream stream_;
  int threads_;
  std::shared_ptr<Allocator> allocator_;
};

}  // namespace gnomon
