#pragma once

#include <random/kernels/laws.cuh>

namespace gnomon::kernels {

inline constexpr int fill_threads = 256;
/// Enough to spread the cost of the keys, and few enough that a small array still has many threads.
inline constexpr int fill_blocks_a_thread = 4;

#if defined(__CUDACC__)
template <class Law>
__device__ __forceinline__ void fill(const FillArguments& arguments) {
  using Values = Pack<typename Law::Type, Law::count>;
  constexpr long long share = fill_threads * fill_blocks_a_thread;
  const auto make = [&](long long index) {
    Values values;
    Law::make(philox(arguments.seed, arguments.subsequence, arguments.first_block + index), arguments, values.items);
    return values;
  };
  long long index = blockIdx.x * share + threadIdx.x;
  // With no end to look for, the stores keep up with the memory. Poisson's loops would gain nothing.
  if (Law::count > 1 && (blockIdx.x + 1) * share * Law::count <= arguments.count) {
    GNOMON_UNROLL
    for (int i = 0; i < fill_blocks_a_thread; ++i, index += fill_threads)
      static_cast<Values*>(arguments.out)[index] = make(index);
    return;
  }
  GNOMON_KEEP_LOOP
  for (int i = 0; i < fill_blocks_a_thread && index * Law::count < arguments.count; ++i, index += fill_threads) {
    const Values values = make(index);
    Values& target = static_cast<Values*>(arguments.out)[index];
    const long long left = arguments.count - index * Law::count;
    if (left >= Law::count) {
      target = values;
      continue;
    }
    GNOMON_UNROLL
    for (int item = 0; item < Law::count; ++item) {
      if (item < left) target.items[item] = values.items[item];
    }
  }
}
#endif

}  // namespace gnomon::kernels
