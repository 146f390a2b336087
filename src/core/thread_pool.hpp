#pragma once

#include <cstdint>
#include <functional>

namespace gnomon {

/// GNOMON_NUM_THREADS, or the cores that the process may use.
int default_thread_count();

/// Called with a range of items, and a number below `threads` that no call running at the same time has.
using RangeBody = std::function<void(std::int64_t begin, std::int64_t end, int worker)>;

/// Covers [0, count) with calls of `body` on at most `threads` threads, the caller's among them, and returns when all
/// are done. Ranges hold at least `grain` items, but for the last. The first exception is thrown again here.
/// Calls may nest, come from several threads, and follow a fork.
void parallel_for(int threads, std::int64_t count, std::int64_t grain, const RangeBody& body);

}  // namespace gnomon
