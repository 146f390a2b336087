#include "layout/tiling.hpp"

#include <cmath>
#include <cstdlib>
#include <limits>
#include <numeric>

namespace gnomon::layout {
namespace {

std::int64_t distance(std::int64_t stride) {
  return stride == 0 ? std::numeric_limits<std::int64_t>::max() : std::abs(stride);
}

/// The boxes that are one run of an operand's memory: its inner loops whole, and a part of the next.
std::vector<Dims> runs_of(const Loops& loops, const std::vector<std::size_t>& order, std::int64_t max_volume) {
  std::vector<Dims> runs;
  Dims box = Dims::filled(loops.size(), 1);
  std::int64_t volume = 1;
  for (const std::size_t loop : order) {
    const std::int64_t extent = loops[loop].extent;
    const std::int64_t most = std::min(extent, max_volume / volume);
    for (std::int64_t cut = 1; cut <= most; ++cut) {
      const bool is_round = cut <= 8 || (cut <= 128 && cut % 8 == 0) || (cut & (cut - 1)) == 0;
      if (!is_round && extent % cut != 0) continue;
      box[loop] = cut;
      runs.push_back(box);
    }
    if (most < extent) break;
    volume *= extent;
  }
  return runs;
}

/// Time per byte on one side, where 1 is that of an endless run.
double run_cost(const Loops& loops, const std::vector<std::size_t>& order, const Dims& tile, const TileGoals& goals) {
  std::int64_t bytes = goals.element_bytes;
  for (const std::size_t loop : order) {
    bytes *= tile[loop];
    if (tile[loop] < loops[loop].extent) break;
  }
  // Memory moves in sectors, and a run that ends inside one makes its neighbour begin inside one.
  const double waste = bytes % 32 == 0 ? 0 : 32;
  return 1 + (goals.run_overhead + waste) / static_cast<double>(bytes);
}

}  // namespace

std::vector<std::size_t> loops_by_stride(const Loops& loops, std::size_t operand) {
  std::vector<std::size_t> order(loops.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t loop) { return distance(loops[loop].strides[operand]); });
  return order;
}

Dims choose_tile(const Loops& loops, const TileGoals& goals) {
  const std::array orders{loops_by_stride(loops, 0), loops_by_stride(loops, 1)};
  const std::vector<Dims> source_runs = runs_of(loops, orders[1], goals.max_volume);
  Dims best;
  double best_cost = std::numeric_limits<double>::infinity();
  for (const Dims& destination_run : runs_of(loops, orders[0], goals.max_volume)) {
    for (Dims tile : source_runs) {
      std::int64_t volume = 1;
      int rank = 0;
      double overhang = 1;
      for (std::size_t loop = 0; loop < loops.size(); ++loop) {
        tile[loop] = std::max(tile[loop], destination_run[loop]);
        volume *= tile[loop];
        rank += tile[loop] > 1 ? 1 : 0;
        overhang *=
            static_cast<double>(round_up(loops[loop].extent, tile[loop])) / static_cast<double>(loops[loop].extent);
      }
      if (volume > goals.max_volume || rank > goals.max_rank) continue;
      if (tile[orders[0][0]] % goals.widths[0] != 0 || tile[orders[1][0]] % goals.widths[1] != 0) continue;
      // Overhang idles threads but moves no memory, so it counts for less than its share.
      const double cost = (run_cost(loops, orders[0], tile, goals) + run_cost(loops, orders[1], tile, goals)) *
                          (1 + goals.tile_overhead / static_cast<double>(volume * goals.element_bytes)) *
                          std::sqrt(overhang);
      if (cost < best_cost) {
        best_cost = cost;
        best = tile;
      }
    }
  }
  return best;
}

std::array<int, 2> ragged_loops(const Loops& loops, const Dims& tile) {
  std::array ragged{-1, -1};
  for (std::size_t loop = 0; loop < loops.size(); ++loop) {
    if (loops[loop].extent % tile[loop] != 0) ragged.at(ragged[0] < 0 ? 0 : 1) = static_cast<int>(loop);
  }
  return ragged;
}

Loops tile_loops(const Loops& loops, const Dims& tile, std::array<int, 2> ragged) {
  Loops tiles;
  for (int loop = 0; loop < std::ssize(loops); ++loop) {
    const Loop& whole = loops[static_cast<std::size_t>(loop)];
    const std::int64_t cut = tile[loop];
    if (cut == whole.extent) continue;
    tiles.push_back(
        {divide_up(whole.extent, cut),
         {whole.strides[0] * cut, whole.strides[1] * cut, loop == ragged[0] ? cut : 0, loop == ragged[1] ? cut : 0}});
  }
  std::ranges::stable_sort(
      tiles, {}, [](const Loop& loop) { return std::min(distance(loop.strides[0]), distance(loop.strides[1])); });
  if (tiles.empty()) tiles.emplace_back();
  return tiles;
}

}  // namespace gnomon::layout
