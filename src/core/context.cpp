#include <gnomon/context.hpp>

#include "core/format.hpp"
#include "core/memory.hpp"
#include "core/thread_pool.hpp"

// What a Context does with a GPU is in cuda/context.cpp.

namespace gnomon {

Context::Context(Device device, Stream stream, int threads, std::shared_ptr<Allocator> allocator)
    : device_(device),
      stream_(stream),
      threads_(threads == 0 ? default_thread_count() : threads),
      allocator_(std::move(allocator)) {
  constexpr int max_threads = 4096;
  if (threads_ < 0 || threads_ > max_threads) {
    fail<ValueError>("Context: the number of threads is {}; expected 1 to {}, or 0 for the default", threads_,
                     max_threads);
  }
}

Context Context::cpu(int threads) { return {Device::cpu(), nullptr, threads, host_pool()}; }

Context Context::with_allocator(std::shared_ptr<Allocator> allocator) const {
  if (!allocator) fail<ValueError>("Context: the allocator is null");
  return {device_, stream_, threads_, std::move(allocator)};
}

Context Context::with_memory_limit(std::size_t bytes) const {
  return with_allocator(std::make_shared<MemoryPool>(allocator_, bytes));
}

}  // namespace gnomon
