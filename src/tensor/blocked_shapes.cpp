// The blocked provider's cost model, and the search that it guides. Times are in cycles of a thread.

#include <cmath>

#include "tensor/blocked.hpp"
#include "tensor/fold.hpp"
#include "tensor/methods.hpp"

namespace gnomon::tensor {
namespace {

constexpr Sides largest_blocked_tile{2048, 2048, 1024};
/// What a core's own cache holds of the tiles, beside the library's copies.
constexpr double cache_bytes = 512 << 10;

struct BlockedShape {
  Tile tile;
  std::int64_t parts = 1;
  double seconds = 0;
};

BlockedShape estimated(const Tiling& tiling, const Machine& machine, const Tile& tile, double room) {
  const Work& work = tiling.work;
  const std::array counts = tiling.counts(tile);
  const Sides sides = tiling.sides(tile);
  const double tiles = counts[rows] * counts[columns] * counts[batch];
  const double parts = tiles >= 4 * machine.units || std::fmod(tiles, machine.units) == 0
                           ? 1
                           : std::min(std::ceil(2 * machine.units / tiles), counts[sums]);
  const auto mean_side = [&](Group group) { return work.steps(group) / counts.at(group); };
  const auto element = static_cast<double>(size_of(work.sum_dtype));
  const double lanes = 64 / element;

  double cycles =
      600 * tiles * counts[sums] + work.steps() * real_products(work) / machine.multiplications *
                                       (1 + lanes / mean_side(rows) + lanes / mean_side(columns) + 8 / mean_side(sums));
  double footprint = 0;
  double workspace = parts > 1 ? parts * work.elements(of_d) * element + max_alignment : 0;
  for (const Slot slot : {of_a, of_b, of_d}) {
    const auto [down, across] = groups_of(slot);
    footprint += static_cast<double>(sides.at(down) * sides.at(across)) * element;
  }
  for (const Slot slot : {of_a, of_b, of_d}) {
    const auto [down, across] = groups_of(slot);
    const double run = static_cast<double>(tiling.run(tile, slot) * work.element_bytes(slot));
    const double elements = work.steps(down) * work.steps(across) * counts[batch];
    const bool stays = counts.at(down) * counts.at(across) == 1 && counts[batch] == 1;
    const double passes = slot == of_d ? parts : stays ? 1 : counts.at(slot == of_a ? columns : rows);
    // An array that a shared cache holds is quick to read again, and in any order.
    const double far = std::min(work.bytes(slot) / (16 << 20) + 0.1, 1.0);
    cycles += passes * far * work.bytes(slot) / machine.memory_bytes * (1 + 400 / run);
    if (form_in_place(tiling, tile, slot)) continue;
    cycles += passes * elements * element * (1.0 / 16 + 4 / run);
    workspace += machine.units * (static_cast<double>(sides.at(down) * sides.at(across)) * element + max_alignment);
  }
  // A slope, not a wall, so that the search finds its way to tiles that fit.
  if (workspace > room) cycles *= 100 * std::pow(workspace / (room + 1), 2);
  cycles *= 1 + 0.15 * std::max(footprint / cache_bytes - 1, 0.0);
  const double share = std::ceil(tiles * parts / machine.units) / (tiles * parts);
  const double second_pass = parts > 1 ? 4 * parts * work.elements(of_d) * element : 0;
  return {tile, static_cast<std::int64_t>(parts),
          cycles * share / machine.cycles_a_second + machine.seconds_to_move(second_pass) + 20 * machine.call_seconds};
}

}  // namespace

void offer_blocked(const Work& work, const Machine& machine, std::size_t room, std::size_t count, Methods& methods) {
  const Tiling tiling(work);
  std::vector<BlockedShape> shapes;
  tiling.search(largest_blocked_tile, [&](const Tile& tile) {
    return shapes.emplace_back(estimated(tiling, machine, tile, static_cast<double>(room))).seconds;
  });
  std::ranges::stable_sort(shapes, {}, &BlockedShape::seconds);
  shapes.resize(std::min(count, shapes.size()));
  for (const BlockedShape& shape : shapes) {
    methods.push_back({"blocked", shape.seconds, [shape](ScheduleBuilder& builder, const Work& placed, std::size_t) {
                         if (shape.parts == 1) return add_blocked(builder, Tiling(placed), shape.tile, 1, 0);
                         const Parts parts = in_parts(builder, placed, shape.parts);
                         add_blocked(builder, Tiling(parts.first), shape.tile, shape.parts, parts.stride);
                         add_fold(builder, parts.second, 0);
                       }});
  }
}

}  // namespace gnomon::tensor
