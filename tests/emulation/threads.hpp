#pragma once

// Lets a host compiler take a kernel. A block's threads are coroutines, each of which runs up to its next barrier.

#include <math.h>
#include <ucontext.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <utility>
#include <vector>

#define __CUDACC__
#define __host__
#define __device__
#define __global__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __shared__ static
#define __builtin_assume(condition)

#define __align__(bytes)
#define __grid_constant__

struct {
  unsigned x, y, z;
} threadIdx, blockIdx, blockDim;

namespace emulation {

inline void require(bool holds, const char* rule) {
  if (holds) return;
  std::fprintf(stderr, "thread %u of block %u: %s\n", threadIdx.x, blockIdx.x, rule);
  std::abort();
}

struct Barrier {
  unsigned waiting = 0;
  unsigned round = 0;
};

struct Block {
  std::vector<ucontext_t> threads;
  ucontext_t scheduler;
  std::function<void()> kernel;
  unsigned finished;
  Barrier all;
  Barrier warps[32];
  unsigned char* shared;
  std::size_t shared_bytes;
} block;

inline void wait_at(Barrier& barrier, unsigned count) {
  const unsigned round = barrier.round;
  if (++barrier.waiting == count) barrier = {0, round + 1};
  // The last to come waits a turn too, so that the first runs as far ahead of it as can be.
  do {
    swapcontext(&block.threads[threadIdx.x], &block.scheduler);
  } while (barrier.round == round);
}

inline void run_block(unsigned threads) {
  constexpr std::size_t stack_bytes = 64 << 10;
  static std::vector<char> stacks(1024 * stack_bytes / 4);
  static std::vector<bool> done;
  done.assign(threads, false);
  block.threads.resize(threads);
  block.finished = 0;
  blockDim = {threads, 1, 1};
  for (unsigned thread = 0; thread < threads; ++thread) {
    ucontext_t& own = block.threads[thread];
    getcontext(&own);
    own.uc_stack = {&stacks.at(thread * stack_bytes), 0, stack_bytes};
    own.uc_link = &block.scheduler;
    makecontext(
        &own,
        [] {
          block.kernel();
          done[threadIdx.x] = true;
          ++block.finished;
        },
        0);
  }
  while (block.finished < threads) {
    for (threadIdx.x = 0; threadIdx.x < threads; ++threadIdx.x) {
      if (!done[threadIdx.x]) swapcontext(&block.scheduler, &block.threads[threadIdx.x]);
    }
  }
}

/// Shared memory begins as NaN, and what follows it must stay so.
template <class... Parameters>
void launch(void (*kernel)(Parameters...), long long blocks, int threads, std::size_t shared_bytes,
            const void* const* arguments) {
  alignas(128) static unsigned char memory[512 << 10];
  block.shared = memory;
  block.shared_bytes = shared_bytes;
  block.kernel = [&] {
    [&]<std::size_t... Index>(std::index_sequence<Index...>) {
      kernel(*static_cast<const Parameters*>(arguments[Index])...);
    }(std::index_sequence_for<Parameters...>{});
  };
  for (blockIdx.x = 0; blockIdx.x < blocks; ++blockIdx.x) {
    std::memset(memory, 0xff, 2 * shared_bytes + 1);
    run_block(threads);
    require(std::memcmp(memory + shared_bytes, memory + shared_bytes + 1, shared_bytes) == 0,
            "shared memory was written past its end");
  }
}

}  // namespace emulation

inline bool __isShared(const void* address) {
  return static_cast<std::size_t>(static_cast<const unsigned char*>(address) - emulation::block.shared) <=
         emulation::block.shared_bytes;
}
inline bool __isGlobal(const void* address) { return !__isShared(address); }

inline void __syncthreads() { emulation::wait_at(emulation::block.all, emulation::block.threads.size()); }
