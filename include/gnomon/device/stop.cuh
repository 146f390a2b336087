#pragma once

#include <gnomon/device/config.cuh>

namespace gnomon::device::detail {

/// Ends a kernel that would give wrong results, and prints the rule that it broke.
GNOMON_INLINE void stop_unless(bool holds, [[maybe_unused]] const char* rule) {
#if defined(__CUDA_ARCH_FEAT_SM90_ALL)
  // Printing is a call, and a call anywhere in a kernel makes each wgmma wait for the last.
  if (!holds) __trap();
#elif defined(__CUDACC_RTC__)
  if (!holds) __assertfail(rule, "gnomon/device", 0, "", 1);
#elif defined(__CUDA_ARCH__)
  if (!holds) __assert_fail(rule, "gnomon/device", 0, "");
#else
  if (!holds) __builtin_trap();
#endif
}

}  // namespace gnomon::device::detail
