// The direct kernel's cost model, and the search that it guides. Times are in cycles of a multiprocessor.

#include <cmath>
#include <numeric>

#include "tensor/direct.hpp"
#include "tensor/kernels/box.cuh"

namespace gnomon::tensor {
namespace {

constexpr double infinite = std::numeric_limits<double>::infinity();
constexpr Sides largest_direct_tile{256, 256, 128};
constexpr std::array<std::array<std::int64_t, 2>, 9> warp_grids{
    {{4, 1}, {2, 2}, {1, 4}, {8, 1}, {4, 2}, {2, 4}, {1, 8}, {2, 1}, {1, 2}}};

constexpr std::array<std::pair<std::int64_t, bool>, 6> pipelines{
    {{1, false}, {2, false}, {3, false}, {1, true}, {2, true}, {3, true}}};

double real(std::int64_t number) { return static_cast<double>(number); }

/// Lengthens one summed mode, past its end if need be, until the cores can take the tile.
Tile with_whole_depth(const DirectWork& direct, const Tile& tile) {
  const std::int64_t depth = direct.sides(tile)[sums];
  if (depth % direct.depth_unit == 0) return tile;
  const auto lengthened = [&](std::int64_t mode) {
    Tile longer = tile;
    longer[mode] = round_up(tile[mode], direct.depth_unit / std::gcd(direct.depth_unit, depth / tile[mode]));
    return longer;
  };
  return lengthened(std::ranges::min(direct.group_orders[sums], {}, [&](std::int64_t mode) {
    const Tile longer = lengthened(mode);
    return real(direct.sides(longer)[sums]) * direct.counts(longer)[sums];
  }));
}

class Model {
 public:
  Model(const DirectWork& direct, const Machine& machine, const Tile& tile)
      : direct_(direct),
        machine_(machine),
        sides_(direct.sides(tile)),
        counts_(direct.counts(tile)),
        tiles_(counts_[rows] * counts_[columns] * counts_[batch]),
        sum_bytes_(static_cast<double>(size_of(direct.work.sum_dtype))) {
    for (const Slot slot : {of_a, of_b, of_d}) {
      const auto [first, second] = groups_of(slot);
      const double elements = real(sides_.at(first) * sides_.at(second));
      const double bytes = real(direct.work.element_bytes(slot));
      const double run = real(direct.run(tile, slot)) * bytes;
      const double sectors = std::ceil(run / 32) * 32 / run;
      (slot == of_d ? stores_ : loads_) += elements / real(direct.access_width(tile, slot));
      // A request to the cache is for one line, and costs as much however little of that it takes.
      (slot == of_d ? stored_bytes_ : loaded_bytes_) += elements * bytes * std::max(sectors, 64 / run);
      if (slot != of_d && !direct.keeps_order(tile, slot)) scattered_ += elements;
      memory_bytes_ += direct.work.bytes(slot) * (1 + (slot == of_d ? 24 : 16) / run);
    }
  }

  /// Sets the buffers, the resident blocks and the seconds, which are infinite if it does not fit.
  void estimate(DirectShape& shape) const {
    const double steps = std::ceil(counts_[sums] / real(shape.parts));
    shape.buffers = shape.persists ? shape.ahead + 1 : std::min(shape.ahead + 1, static_cast<std::int64_t>(steps));
    shape.ahead = std::min(shape.ahead, shape.buffers);
    shape.seconds = infinite;
    shape.resident = resident_blocks(shape);
    const double blocks = tiles_ * real(shape.parts);
    const double at_once = machine_.units * real(shape.resident);
    if (shape.resident == 0 || blocks >= 0x1p31 || (shape.persists && (shape.parts > 1 || blocks <= at_once))) return;
    shape.blocks = static_cast<std::int64_t>(shape.persists ? at_once : blocks);

    const Work& work = direct_.work;
    const double warps = real(shape.threads()) / 32;
    const double depth = real(sides_[sums]);
    const double a_bytes = real(work.element_bytes(of_a));
    const double b_bytes = real(work.element_bytes(of_b));
    const double area = real(shape.lines(rows) * shape.lines(columns));
    const double rate = machine_.multiplications * (direct_.cores == Cores::half_tensor ? 0.6 : 1.1);
    const double products = steps * area * depth * real_products(work) / rate;
    const double fragment_bytes =
        real(shape.fragments[rows]) * 16 * a_bytes + real(shape.fragments[columns]) * 8 * b_bytes;
    const double shared = (steps * (depth * warps * fragment_bytes + loaded_bytes_) + 3 * area * sum_bytes_) / 128;
    const double instructions =
        (steps * (loads_ * 3 / 32 + warps * 30) + (stores_ * 8 + area * 2) / 32 + warps * 100) / 4 +
        (direct_.cores == Cores::plain ? products : 0);
    const double cache = (steps * loaded_bytes_ + stored_bytes_) / 36;
    const double alone = (shape.persists ? 1200 : 3000) + (steps - 1) * 900 / real(shape.ahead) +
                         products * std::max(4 / warps, 1.0) + shared / 2;

    const double each = std::ceil(blocks / machine_.units);
    const double second_pass = shape.parts > 1 ? 2 * real(shape.parts) * work.elements(of_d) * sum_bytes_ : 0;
    const std::array limits{each * products,
                            each * shared,
                            each * instructions,
                            each * cache,
                            std::max(each / real(shape.resident), 1.0) * alone,
                            memory_bytes_ / (machine_.memory_bytes * machine_.units)};
    // The limits overlap, but not wholly.
    double fourth_powers = 0;
    for (const double limit : limits) fourth_powers += limit * limit * limit * limit;
    const double stalls = 0.3 * each * steps * scattered_;
    shape.seconds = (std::sqrt(std::sqrt(fourth_powers)) + stalls) / machine_.cycles_a_second +
                    machine_.seconds_to_move(second_pass) + machine_.call_seconds * (shape.parts > 1 ? 2 : 1);
  }

  /// The most parts that keep every block resident at once.
  [[nodiscard]] std::int64_t parts_for(DirectShape shape) const {
    shape.buffers = shape.ahead + 1;
    const double room = machine_.units * real(resident_blocks(shape));
    return static_cast<std::int64_t>(std::min(std::max(room / tiles_, 2.0), counts_[sums]));
  }

 private:
  [[nodiscard]] std::int64_t resident_blocks(const DirectShape& shape) const {
    const std::int64_t buffer = direct_.buffer_bytes(of_a, shape.lines(rows), sides_[sums]) +
                                direct_.buffer_bytes(of_b, shape.lines(columns), sides_[sums]);
    const double staging = real(sides_[rows] * sides_[columns]) * sum_bytes_ * 1.25;
    const double shared =
        shape.persists ? real(shape.buffers * buffer) + staging : std::max(real(shape.buffers * buffer), staging);
    const auto& [tall, wide] = shape.fragments;
    const double fragments = direct_.cores == Cores::plain    ? 8 * real(tall + wide)
                             : direct_.cores == Cores::tensor ? sum_bytes_ * real(tall + 1)
                                                              : 4 * real(tall + 1);
    const double loads = loads_ / real(shape.threads());
    const double registers = real(tall * wide) * sum_bytes_ + fragments + 40;
    if (registers > 250 || loads > 48 || shared > static_cast<double>(direct_.gpu.shared_bytes_per_block)) return 0;
    return static_cast<std::int64_t>(
        std::min({static_cast<double>(direct_.gpu.shared_bytes_per_multiprocessor) / (shared + 1024),
                  65536 / (real(shape.threads()) * std::ceil(registers / 8) * 8), 1024 / real(shape.threads())}));
  }

  const DirectWork& direct_;
  const Machine& machine_;
  Sides sides_;
  std::array<double, 4> counts_;
  double tiles_;
  double sum_bytes_;
  /// Accesses and bytes of a step, and of a tile of the result.
  double loads_ = 0;
  double loaded_bytes_ = 0;
  /// The loads whose neighbours in memory are not neighbours in shared memory. Nothing hides them.
  double scattered_ = 0;
  double stores_ = 0;
  double stored_bytes_ = 0;
  /// Of the whole work, with what short runs waste.
  double memory_bytes_ = 0;
};

}  // namespace

std::vector<DirectShape> direct_shapes(const DirectWork& direct, bool in_parts) {
  const Machine machine = Machine::of(direct.work, &direct.gpu, 0);
  std::vector<DirectShape> shapes;
  direct.search(largest_direct_tile, [&](const Tile& proposed) {
    DirectShape shape{.tile = with_whole_depth(direct, proposed)};
    const Model model(direct, machine, shape.tile);
    const Sides sides = direct.sides(shape.tile);
    DirectShape best{.tile = {}, .seconds = infinite};
    for (const auto& warps : warp_grids) {
      shape.warps = warps;
      shape.fragments = {divide_up(sides[rows], 16 * warps[rows]), divide_up(sides[columns], 8 * warps[columns])};
      for (const auto& [ahead, persists] : pipelines) {
        shape.ahead = ahead;
        shape.persists = persists;
        shape.parts = in_parts ? model.parts_for(shape) : 1;
        model.estimate(shape);
        if (shape.seconds < best.seconds) best = shape;
      }
    }
    if (best.seconds < infinite) shapes.push_back(best);
    return best.seconds;
  });
  std::ranges::stable_sort(shapes, {}, &DirectShape::seconds);
  shapes.erase(std::ranges::unique(shapes, {}, &DirectShape::tile).begin(), shapes.end());
  return shapes;
}

}  // namespace gnomon::tensor
