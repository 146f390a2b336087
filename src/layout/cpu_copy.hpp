#pragma once

#include "layout/copier.hpp"

namespace gnomon::layout {

/// What plan_cpu_copy chooses from the processor and the problem's size.
struct CpuCopyMethod {
  int vector_bytes = 16;
  /// Writes past the caches, which saves reading the destination first.
  bool streams = false;
};

CopyFunction plan_cpu_copy(const CopyProblem& problem, CpuCopyMethod method);

}  // namespace gnomon::layout
