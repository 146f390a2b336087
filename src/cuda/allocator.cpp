#include <mutex>

#include "core/format.hpp"
#include "core/log.hpp"
#include "cuda/device.hpp"
#include "cuda/driver.hpp"

namespace gnomon::cuda {
namespace {

/// The driver's stream-ordered pool, or plain allocations on a GPU that has none.
class StreamOrderedAllocator final : public Allocator {
 public:
  explicit StreamOrderedAllocator(Device device) : device_(device) {}

  void* allocate(std::size_t bytes, Stream stream) override {
    const DeviceScope scope(device_);
    CUdeviceptr memory = 0;
    const CUresult result = pool() != nullptr ? driver().cuMemAllocFromPoolAsync(&memory, bytes, pool(), stream)
                                              : driver().cuMemAlloc(&memory, bytes);
    if (result == CUDA_ERROR_OUT_OF_MEMORY)
      fail<MemoryError>("cannot allocate {} on {}: it is out of memory", byte_count(bytes), device_);
    check(result, "allocating GPU memory");
    return reinterpret_cast<void*>(memory);  // NOLINT(performance-no-int-to-ptr)
  }

  void deallocate(void* memory, std::size_t /*bytes*/, Stream stream) noexcept override {
    try {
      const DeviceScope scope(device_);
      const CUdeviceptr address = device_pointer(memory);
      check(pool_ != nullptr ? driver().cuMemFreeAsync(address, stream) : driver().cuMemFree(address),
            "freeing GPU memory");
    } catch (const Error& error) {
      // At exit, in a forked child, or after a fault that the next call will report.
      log(LogLevel::debug, "{}", error.what());
    }
  }

  void trim() override {
    const DeviceScope scope(device_);
    if (pool() == nullptr) return;
    // The pool gives up only memory whose frees the host has seen complete.
    check(driver().cuCtxSynchronize(), "cuCtxSynchronize");
    check(driver().cuMemPoolTrimTo(pool(), 0), "cuMemPoolTrimTo");
  }

 private:
  CUmemoryPool pool() {
    std::call_once(created_, [&] {
      const SetupScope scope(device_);
      CUmemPoolProps properties{};
      properties.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
      properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
      properties.location.id = device_.index();
      if (driver().cuMemPoolCreate(&pool_, &properties) != CUDA_SUCCESS) {
        pool_ = nullptr;
        return;
      }
      // By default the pool empties at each synchronisation, and every call would map its memory again.
      cuuint64_t kept = gpu_properties(device_.index()).memory_bytes / 8;
      driver().cuMemPoolSetAttribute(pool_, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &kept);
    });
    return pool_;
  }

  Device device_;
  std::once_flag created_;
  CUmemoryPool pool_ = nullptr;
};

}  // namespace

std::shared_ptr<Allocator> make_stream_ordered_allocator(Device device) {
  return std::make_shared<StreamOrderedAllocator>(device);
}

}  // namespace gnomon::cuda
