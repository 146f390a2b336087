#pragma once

#include <gnomon/device/config.cuh>

namespace gnomon::kernels {

/// Turns a step of a nest of loops into each operand's offset. The host fills it in with layout::pack_indexer.
/// `Wide` is for 2^31 steps or more.
template <int Rank, int Operands, bool Wide>
struct Indexer {
  using Index = device::detail::Choose<Wide, unsigned long long, unsigned>;
  struct Offsets {
    long long of[Operands];
  };
  struct Loop {
    long long extent;
    // index / extent is (high half of index * multiplier, plus index) >> shift.
    unsigned multiplier;
    unsigned shift;
    long long strides[Operands];
  };

  long long steps;
  Loop loops[Rank];

  [[nodiscard]] GNOMON_INLINE Offsets locate(Index index) const {
    Offsets offsets{};
    GNOMON_UNROLL
    for (int i = 0; i < Rank; ++i) {
      const Loop& loop = loops[i];
      Index outer = 0;
      if constexpr (Wide) {
        if (i + 1 < Rank) outer = index / static_cast<Index>(loop.extent);
      } else {
        const auto high = static_cast<unsigned>((static_cast<unsigned long long>(index) * loop.multiplier) >> 32);
        if (i + 1 < Rank) outer = (high + index) >> loop.shift;
      }
      const Index position = index - outer * static_cast<Index>(loop.extent);
      GNOMON_UNROLL
      for (int operand = 0; operand < Operands; ++operand)
        offsets.of[operand] += static_cast<long long>(position) * loop.strides[operand];
      index = outer;
    }
    return offsets;
  }
};

}  // namespace gnomon::kernels
