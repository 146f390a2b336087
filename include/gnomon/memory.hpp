#pragma once

#include <atomic>
#include <gnomon/spec.hpp>
#include <limits>
#include <memory>

struct CUstream_st;

namespace gnomon {

/// The same type as cudaStream_t and CUstream. Null is the default stream.
using Stream = CUstream_st*;

/// Where a Context gets memory. Implement it to use a pool of your own. Calls may come from several threads.
class GNOMON_API Allocator {
 public:
  Allocator() = default;
  Allocator(const Allocator&) = delete;
  Allocator& operator=(const Allocator&) = delete;
  virtual ~Allocator() = default;

  /// Returns memory, aligned to max_alignment, that work queued on `stream` from now on may use. Throws on failure.
  virtual void* allocate(std::size_t bytes, Stream stream) = 0;
  /// Takes memory back. Work already queued on `stream` may still be using it.
  virtual void deallocate(void* memory, std::size_t bytes, Stream stream) noexcept = 0;
  /// Returns to the system what is kept for reuse.
  virtual void trim() {}
};

/// Counts what it hands out from another allocator, and refuses to pass a limit. Any reuse is that allocator's.
class GNOMON_API MemoryPool final : public Allocator {
 public:
  static constexpr std::size_t unlimited = std::numeric_limits<std::size_t>::max();

  explicit MemoryPool(std::shared_ptr<Allocator> upstream, std::size_t limit = unlimited);

  void* allocate(std::size_t bytes, Stream stream) override;
  void deallocate(void* memory, std::size_t bytes, Stream stream) noexcept override;
  void trim() override { upstream_->trim(); }

  /// An allocation that would take bytes_in_use() past the limit throws MemoryError.
  void set_limit(std::size_t bytes) { limit_ = bytes; }
  [[nodiscard]] std::size_t limit() const { return limit_; }
  [[nodiscard]] std::size_t bytes_in_use() const { return in_use_; }
  [[nodiscard]] std::size_t peak_bytes() const { return peak_; }
  void reset_peak() { peak_ = bytes_in_use(); }

 private:
  std::shared_ptr<Allocator> upstream_;
  std::atomic<std::size_t> limit_;
  std::atomic<std::size_t> in_use_ = 0;
  std::atomic<std::size_t> peak_ = 0;
};

/// The pool that contexts on `device` use unless given another. On a GPU it is stream-ordered.
GNOMON_API const std::shared_ptr<MemoryPool>& default_pool(Device device);

/// Scratch memory that the caller lends to one execution: on the plan's device, aligned to max_alignment.
struct Workspace {
  void* data = nullptr;
  std::size_t bytes = 0;
};

}  // namespace gnomon
