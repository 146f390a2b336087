#pragma once

// The loop over a batch, and the workspace, for a routine of LAPACK.

#include "dense/routines.hpp"

namespace gnomon::linalg::dense::lapack {

/// One thread's. While `size` is -1, a routine only says what size it wants.
struct Scratch {
  void* work;
  int size;
  void* reals;
  int* integers;
};

struct Calls {
  const char* name;
  std::vector<Region> regions;
  /// Returns the info.
  std::function<int(const Addresses&, const Scratch&)> call;
  bool has_work = true;
  std::int64_t reals = 0;
  std::int64_t integers = 0;
  /// Where a positive info goes.
  std::optional<Region> info{};
};

void add_calls(Work& work, const Calls& calls);

}  // namespace gnomon::linalg::dense::lapack
