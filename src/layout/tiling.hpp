#pragma once

// Cuts a permutation into boxes that are long runs of memory in both the source and the destination.

#include "layout/loops.hpp"

namespace gnomon::layout {

struct TileGoals {
  std::int64_t element_bytes = 4;
  /// No tile has more elements.
  std::int64_t max_volume = 0;
  /// What starting a run of memory costs, and what starting a tile costs, as bytes that could have been moved.
  double run_overhead = 0;
  double tile_overhead = 0;
  /// A cut of the destination's and of the source's innermost loop is a multiple of these.
  std::array<std::int64_t, 2> widths{1, 1};
  /// No tile spans more loops.
  int max_rank = 0;
};

/// The loops' numbers, from the smallest stride of `operand` to the largest. Loops that it does not move along are
/// last.
std::vector<std::size_t> loops_by_stride(const Loops& loops, std::size_t operand);

/// A tile's extent along each loop. At most two loops are cut: the others are in it whole or not at all.
Dims choose_tile(const Loops& loops, const TileGoals& goals);

/// The loops that visit the tiles, ordered so that tiles which follow each other are near in memory.
/// Operands 2 and 3 count the position along the loops `ragged`, where those are not -1.
Loops tile_loops(const Loops& loops, const Dims& tile, std::array<int, 2> ragged);

/// The loops along which the last tile overhangs, or -1.
std::array<int, 2> ragged_loops(const Loops& loops, const Dims& tile);

}  // namespace gnomon::layout
