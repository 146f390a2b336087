#include "core/memory.hpp"

#include <cstdlib>

#include "core/format.hpp"
#include "core/geometry.hpp"
#include "core/os.hpp"

namespace gnomon {
namespace {

class HostAllocator final : public Allocator {
 public:
  void* allocate(std::size_t bytes, Stream /*stream*/) override {
    void* memory = os::allocate_aligned(bytes);
    if (memory == nullptr) fail<MemoryError>("cannot allocate {} of host memory", byte_count(bytes));
    return memory;
  }
  void deallocate(void* memory, std::size_t /*bytes*/, Stream /*stream*/) noexcept override { std::free(memory); }
};

[[noreturn]] void fail_for_null(std::size_t bytes) {
  fail<MemoryError>("the allocator returned no memory for {}", byte_count(bytes));
}

}  // namespace

MemoryPool::MemoryPool(std::shared_ptr<Allocator> upstream, std::size_t limit)
    : upstream_(std::move(upstream)), limit_(limit) {
  if (!upstream_) fail<ValueError>("MemoryPool: the upstream allocator is null");
}

void* MemoryPool::allocate(std::size_t bytes, Stream stream) {
  std::size_t before = in_use_;
  do {
    const std::size_t limit = limit_;
    if (bytes > limit || before > limit - bytes) {
      fail<MemoryError>("cannot allocate {}: {} are in use and the memory limit is {}", byte_count(bytes),
                        byte_count(before), byte_count(limit));
    }
  } while (!in_use_.compare_exchange_weak(before, before + bytes));

  void* memory = nullptr;
  try {
    memory = upstream_->allocate(bytes, stream);
    if (memory == nullptr && bytes > 0) fail_for_null(bytes);
  } catch (...) {
    in_use_ -= bytes;
    throw;
  }
  std::size_t peak = peak_;
  while (peak < before + bytes && !peak_.compare_exchange_weak(peak, before + bytes)) {
  }
  return memory;
}

void MemoryPool::deallocate(void* memory, std::size_t bytes, Stream stream) noexcept {
  upstream_->deallocate(memory, bytes, stream);
  in_use_ -= bytes;
}

const std::shared_ptr<MemoryPool>& host_pool() {
  static const auto* const pool = new std::shared_ptr(std::make_shared<MemoryPool>(std::make_shared<HostAllocator>()));
  return *pool;
}

void require_host_memory(std::string_view operation, std::size_t bytes) {
  constexpr std::size_t surely_there = 64 << 20;
  if (bytes <= surely_there) return;
  void* memory = os::allocate_aligned(bytes);
  if (memory == nullptr)
    fail<MemoryError>("{}: cannot allocate the {} of host memory that planning needs", operation, byte_count(bytes));
  std::free(memory);
}

Buffer::Buffer(const Context& context, std::size_t bytes)
    : allocator_(context.allocator()), stream_(context.stream()), bytes_(bytes) {
  if (bytes == 0) return;
  data_ = static_cast<std::byte*>(allocator_->allocate(bytes, stream_));
  if (data_ == nullptr) fail_for_null(bytes);
  if (alignment_of(reinterpret_cast<std::uintptr_t>(data_)) < max_alignment) {
    allocator_->deallocate(data_, bytes, stream_);
    fail<MemoryError>("the allocator returned memory that is not aligned to {} bytes", max_alignment);
  }
}

Buffer::~Buffer() {
  if (data_ != nullptr) allocator_->deallocate(data_, bytes_, stream_);
}

}  // namespace gnomon
