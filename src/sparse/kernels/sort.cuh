#pragma once

// A GPU's prefix sums, and one pass of its stable radix sort. Each block takes a tile.

#include <sparse/kernels/basics.cuh>

namespace gnomon::kernels::sparse {

inline constexpr int items_a_thread = 8;
inline constexpr int tile_items = block_threads * items_a_thread;
inline constexpr int digit_bits = 8;
static_assert(1 << digit_bits == block_threads, "a thread looks after each digit");

/// Without `starts` it writes each tile's sum to `totals`. With them, or for one tile, it replaces each item by the sum
/// of those before it.
struct SumTiles {
  static constexpr const char* name = "SumTiles";
  Indices items;
  Long count;
  Long* totals;
  const Long* starts;
};

/// `tallies` is by digits, and then by tiles.
struct SortPass {
  const Word* keys;
  Indices origins;
  Long count;
  int shift;
  unsigned mask;
  Long* tallies;
  Word* sorted_keys;
  Indices sorted_origins;
};
struct TallyDigits : SortPass {
  static constexpr const char* name = "TallyDigits";
};
struct MoveByDigits : SortPass {
  static constexpr const char* name = "MoveByDigits";
};

#if defined(__CUDACC__)

/// The sum of the values of the block's earlier threads.
template <class T>
__device__ __forceinline__ T sum_before(T value) {
  __shared__ T of_warps[block_threads / 32];
  T sum = value;
  for (int gap = 1; gap < 32; gap *= 2) {
    const T earlier = __shfl_up_sync(~0U, sum, gap);
    if (threadIdx.x % 32 >= gap) sum += earlier;
  }
  if (threadIdx.x % 32 == 31) of_warps[threadIdx.x / 32] = sum;
  __syncthreads();
  for (int warp = 0; warp < threadIdx.x / 32; ++warp) sum += of_warps[warp];
  return sum - value;
}

__device__ __forceinline__ void run_block(const SumTiles& task) {
  const Long first = static_cast<Long>(blockIdx.x) * tile_items + threadIdx.x * items_a_thread;
  Long held[items_a_thread];
  Long own = 0;
  GNOMON_UNROLL
  for (int i = 0; i < items_a_thread; ++i) own += held[i] = first + i < task.count ? task.items[first + i] : 0;
  Long sum = sum_before(own) + (task.starts != nullptr ? task.starts[blockIdx.x] : 0);
  if (task.totals != nullptr) {
    if (threadIdx.x + 1 == block_threads) task.totals[blockIdx.x] = sum + own;
    return;
  }
  GNOMON_UNROLL
  for (int i = 0; i < items_a_thread; ++i) {
    if (first + i < task.count) task.items.set(first + i, sum);
    sum += held[i];
  }
}

__device__ __forceinline__ void run_block(const TallyDigits& task) {
  __shared__ unsigned tallies[block_threads];
  tallies[threadIdx.x] = 0;
  __syncthreads();
  Word keys[items_a_thread];
  const Long first = static_cast<Long>(blockIdx.x) * tile_items + threadIdx.x;
  GNOMON_UNROLL
  for (int i = 0; i < items_a_thread; ++i)
    keys[i] = first + i * block_threads < task.count ? task.keys[first + i * block_threads] : 0;
  GNOMON_UNROLL
  for (int i = 0; i < items_a_thread; ++i) {
    if (first + i * block_threads < task.count) atomicAdd(&tallies[keys[i] >> task.shift & task.mask], 1);
  }
  __syncthreads();
  task.tallies[static_cast<Long>(threadIdx.x) * gridDim.x + blockIdx.x] = tallies[threadIdx.x];
}

/// Sorts the tile in shared memory first, so that each digit's items are written side by side.
__device__ __forceinline__ void run_block(const MoveByDigits& task) {
  constexpr int warps = block_threads / 32;
  __shared__ unsigned short before[warps][block_threads];
  __shared__ Long shifts[block_threads];
  __shared__ Word sorted[tile_items];
  __shared__ unsigned short sources[tile_items];
  const unsigned warp = threadIdx.x / 32;
  const unsigned lane = threadIdx.x % 32;
  const Long tile = static_cast<Long>(blockIdx.x) * tile_items;
  const auto live = static_cast<unsigned>(task.count - tile < tile_items ? task.count - tile : tile_items);
  const auto digit_of = [&](Word key) { return static_cast<unsigned>(key >> task.shift) & task.mask; };
  const auto item = [&](int i) { return (warp * items_a_thread + i) * 32 + lane; };
  for (int each = 0; each < warps; ++each) before[each][threadIdx.x] = 0;
  // What is past the end has the last digit, and stays last.
  Word keys[items_a_thread];
  GNOMON_UNROLL
  for (int i = 0; i < items_a_thread; ++i) keys[i] = item(i) < live ? task.keys[tile + item(i)] : ~Word{0};
  __syncthreads();

  unsigned ranks[items_a_thread];
  GNOMON_UNROLL
  for (int i = 0; i < items_a_thread; ++i) {
    const unsigned digit = digit_of(keys[i]);
    unsigned alike = ~0U;
    GNOMON_UNROLL
    for (int bit = 0; bit < digit_bits; ++bit) {
      const bool is_set = (digit >> bit & 1) != 0;
      alike &= __ballot_sync(~0U, is_set) ^ (is_set ? 0U : ~0U);
    }
    ranks[i] = before[warp][digit] + __popc(alike & ((1U << lane) - 1));
    __syncwarp();
    if (alike >> lane == 1) before[warp][digit] = ranks[i] + 1;
    __syncwarp();
  }
  __syncthreads();
  unsigned tally = 0;
  for (int each = 0; each < warps; ++each) tally += before[each][threadIdx.x];
  unsigned start = sum_before(tally);
  shifts[threadIdx.x] = task.tallies[static_cast<Long>(threadIdx.x) * gridDim.x + blockIdx.x] - start;
  for (int each = 0; each < warps; ++each) {
    const unsigned own = before[each][threadIdx.x];
    before[each][threadIdx.x] = start;
    start += own;
  }
  __syncthreads();
  GNOMON_UNROLL
  for (int i = 0; i < items_a_thread; ++i) {
    const unsigned place = before[warp][digit_of(keys[i])] + ranks[i];
    sorted[place] = keys[i];
    sources[place] = item(i);
  }
  __syncthreads();
  Long origins[items_a_thread];
  GNOMON_UNROLL
  for (int i = 0; i < items_a_thread; ++i) origins[i] = item(i) < live ? task.origins[tile + sources[item(i)]] : 0;
  GNOMON_UNROLL
  for (int i = 0; i < items_a_thread; ++i) {
    if (item(i) >= live) continue;
    const Long place = shifts[digit_of(sorted[item(i)])] + item(i);
    task.sorted_keys[place] = sorted[item(i)];
    task.sorted_origins.set(place, origins[i]);
  }
}

#endif

}  // namespace gnomon::kernels::sparse
