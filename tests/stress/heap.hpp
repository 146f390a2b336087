#pragma once

// The program's heap, counted and made to fail. heap.cpp replaces operator new for that.

#include <cstdint>

namespace gnomon::test::heap {

/// A sanitizer has a heap of its own, and finds leaks itself.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define GNOMON_SANITIZED_HEAP
inline constexpr bool is_watched = false;
#else
inline constexpr bool is_watched = true;
#endif

/// What malloc has handed out, to other libraries too, with the few blocks that it keeps for each thread.
std::int64_t bytes_in_use();

/// This thread's calls of operator new, less those of operator delete.
std::int64_t live_blocks();

/// This thread's operator new throws once, after so many calls. A negative number means never.
void fail_after(std::int64_t calls);
/// True until that call has come.
bool is_failure_pending();

}  // namespace gnomon::test::heap
