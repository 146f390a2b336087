#include "stress/heap.hpp"

#include <malloc.h>

#include <algorithm>
#include <cstdlib>
#include <new>

namespace gnomon::test::heap {
namespace {

thread_local std::int64_t blocks = 0;
thread_local std::int64_t calls_before_failure = -1;

}  // namespace

std::int64_t bytes_in_use() {
  const auto counts = mallinfo2();
  return static_cast<std::int64_t>(counts.uordblks + counts.hblkhd);
}

std::int64_t live_blocks() { return blocks; }
void fail_after(std::int64_t calls) { calls_before_failure = calls; }
bool is_failure_pending() { return calls_before_failure >= 0; }

}  // namespace gnomon::test::heap

#ifndef GNOMON_SANITIZED_HEAP
// The forms for arrays and without exceptions call these.
void* operator new(std::size_t bytes) {
  namespace heap = gnomon::test::heap;
  if (heap::is_failure_pending() && heap::calls_before_failure-- == 0) throw std::bad_alloc();
  void* const memory = std::malloc(std::max<std::size_t>(bytes, 1));
  if (memory == nullptr) throw std::bad_alloc();
  ++heap::blocks;
  return memory;
}

void operator delete(void* memory) noexcept {
  if (memory != nullptr) --gnomon::test::heap::blocks;
  std::free(memory);
}

void operator delete(void* memory, std::size_t /*bytes*/) noexcept { operator delete(memory); }
#endif
