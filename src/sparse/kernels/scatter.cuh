#pragma once

// A product in which each warp takes as many stored values, whatever the format and however long the rows, and adds to
// the result atomically. A warp's lanes go either along the values or along the columns.

#include <sparse/kernels/product.cuh>

namespace gnomon::kernels::sparse {

inline constexpr int scatter_steps = 16;

#if defined(__CUDACC__)

template <class T>
__device__ __forceinline__ void add_atomically(T& to, const T& value) {
  if constexpr (is_complex_type<T>) {
    atomicAdd(&to.re, value.re);
    atomicAdd(&to.im, value.im);
  } else {
    atomicAdd(&to, value);
  }
}

inline constexpr Long no_row = Long{1} << 62;

/// Adds the sums to the rows at `offset`, once for each run of lanes that share one, and clears them.
template <class Config>
__device__ __forceinline__ void hand_over(const Product& product, Columns<Config>& columns, Long offset) {
  const unsigned lane = threadIdx.x % 32;
  unsigned heads = ~0U;
  if constexpr (Config::lanes > 1) heads = __ballot_sync(~0U, __shfl_up_sync(~0U, offset, 1) != offset) | 1;
  const unsigned later = heads >> lane >> 1;
  const int followers = later == 0 ? 31 - lane : __ffs(later) - 1;
  GNOMON_UNROLL
  for (int i = 0; i < Config::columns_each; ++i) {
    auto sum = columns.sums[i];
    if (heads != ~0U) {
      GNOMON_UNROLL
      for (int gap = 1; gap < 32; gap *= 2) {
        const auto other = from_later_lane(~0U, sum, gap);
        if (gap <= followers) sum = sum + other;
      }
    }
    if ((heads >> lane & 1) != 0 && offset != no_row && columns.has(i))
      add_atomically(columns.c(offset, i), scaled(product.alpha, sum));
    columns.sums[i] = {};
  }
}

template <class Config>
__device__ __forceinline__ void scatter(const Product& product) {
  using Index = typename Config::Index;

  Columns<Config> columns(product);
  const Long first = columns.thread() / 32 * scatter_steps * Config::lanes;
  if (first >= product.stored) return;
  Cursor<Index, Config> cursor({}, product.arrays);
  Long held = no_row;
  GNOMON_KEEP_LOOP
  for (int step = 0; step < scatter_steps; ++step) {
    const Long position = first + step * Config::lanes + threadIdx.x % Config::lanes;
    const bool counts = position < product.stored && cursor.seek(position);
    const Long member = cursor.member();
    const Long offset = counts ? member * product.c.member + cursor.index()[Config::row] * product.c.row : held;
    if (__any_sync(~0U, offset != held && held != no_row)) hand_over(product, columns, held);
    held = offset;
    if (counts) columns.add(static_cast<Index>(position), member, cursor.index()[Config::inner], true);
  }
  hand_over(product, columns, held);
}

#endif

}  // namespace gnomon::kernels::sparse
