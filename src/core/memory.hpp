#pragma once

#include <gnomon/context.hpp>

namespace gnomon {

const std::shared_ptr<MemoryPool>& host_pool();

/// Throws MemoryError unless a plan could allocate this much now. Some libraries end the process when they cannot.
void require_host_memory(std::string_view operation, std::size_t bytes);

/// Bytes from a context's allocator, given back on its stream at the end of the scope.
class Buffer {
 public:
  Buffer(const Context& context, std::size_t bytes);
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer();

  [[nodiscard]] std::byte* data() const { return data_; }

 private:
  std::shared_ptr<Allocator> allocator_;
  Stream stream_;
  std::size_t bytes_;
  std::byte* data_ = nullptr;
};

}  // namespace gnomon
