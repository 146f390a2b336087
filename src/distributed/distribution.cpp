#include <algorithm>
#include <gnomon/distributed/distribution.hpp>
#include <gnomon/layout.hpp>
#include <numeric>
#include <utility>

#include "core/format.hpp"
#include "core/geometry.hpp"
#include "distributed/group.hpp"
#include "distributed/shares.hpp"

namespace gnomon::distributed {
namespace {

constexpr std::int64_t largest_extent = std::int64_t{1} << 40;
constexpr std::int64_t most_ranks = 1 << 20;

void check_shape(const Dims& shape) {
  const auto suits = [](std::int64_t extent) { return extent >= 0 && extent <= largest_extent; };
  double size = 1;
  for (const std::int64_t extent : shape) size *= static_cast<double>(extent);
  if (shape.empty() || !std::ranges::all_of(shape, suits) || size > 0x1p58) {
    fail<ValueError>("Distribution: the shape is {}; expected one or more extents up to 2^40, and 2^58 elements",
                     shape);
  }
}

std::int64_t product(const Dims& extents) {
  return std::accumulate(extents.begin(), extents.end(), std::int64_t{1}, std::multiplies{});
}

int checked_ranks(const Dims& grid) {
  std::int64_t ranks = 1;
  for (const std::int64_t extent : grid) {
    if (extent < 1 || extent > most_ranks || (ranks *= extent) > most_ranks)
      fail<ValueError>("Distribution: the ranks are {}; expected positive counts, and 2^20 in all at most", grid);
  }
  return static_cast<int>(ranks);
}

/// The rank at each place of the grid, in C order.
std::vector<int> ranks_of(const Grid& grid) {
  std::vector<int> all(static_cast<std::size_t>(checked_ranks(grid.shape)));
  std::iota(all.begin(), all.end(), 0);
  if (!grid.ranks.empty()) {
    std::vector<int> sorted = grid.ranks;
    std::ranges::sort(sorted);
    if (sorted != all) fail<ValueError>("Distribution: a grid of {} must list each of its ranks once", grid.shape);
    return grid.ranks;
  }
  if (!grid.column_major) return all;
  for (int& rank : all) {
    std::int64_t place = std::exchange(rank, 0);
    for (std::size_t axis = grid.shape.size(); axis-- > 0; place /= grid.shape[axis])
      rank = static_cast<int>(rank * grid.shape[axis] + place % grid.shape[axis]);
  }
  return all;
}

Indices part_of(std::int64_t extent, std::int64_t parts, std::int64_t turn, std::int64_t block) {
  if (block > 0) {
    block = std::min(block, std::max<std::int64_t>(extent, 1));
    return Indices{turn * block, std::max(extent, turn * block), turn * block, block, block * parts}.within(0, extent);
  }
  const auto start = [&](std::int64_t part) { return part * (extent / parts) + std::min(part, extent % parts); };
  return Indices{start(turn), start(turn + 1)}.within(0, extent);
}

bool meet(const Box& a, const Box& b) {
  for (std::size_t axis = 0; axis < a.lower.size(); ++axis) {
    if (std::max(a.lower[axis], b.lower[axis]) >= std::min(a.upper[axis], b.upper[axis])) return false;
  }
  return true;
}

Dims picked(const Dims& values, const Dims& axes) {
  Dims result;
  for (const std::int64_t axis : values.empty() ? Dims{} : axes) result.push_back(values[axis]);
  return result;
}

}  // namespace

std::int64_t Indices::count_before(std::int64_t global) const {
  const auto since_origin = [&](std::int64_t index) {
    return (index - origin) / period * block + std::min((index - origin) % period, block);
  };
  return since_origin(std::clamp(global, begin, end)) - since_origin(begin);
}

std::int64_t Indices::global(std::int64_t local) const {
  const std::int64_t place = local + Indices{origin, end, origin, block, period}.count_before(begin);
  return origin + place / block * period + place % block;
}

Indices Indices::within(std::int64_t first, std::int64_t last) const {
  const std::int64_t before = count_before(first);
  const std::int64_t held = count_before(last) - before;
  if (held <= 0) return {};
  const std::int64_t lowest = global(before);
  const std::int64_t past = global(before + held - 1) + 1;
  if (past - lowest == held) return {lowest, past};
  return {lowest, past, lowest - (lowest - origin) % period, block, period};
}

struct Distribution::Table {
  Dims shape;
  /// By rank, then by axis.
  std::vector<Indices> indices;
  std::optional<Recipe> recipe{};
  bool is_replicated = false;
};

Distribution::Distribution(Table table) : table_(std::make_shared<const Table>(std::move(table))) {}

Distribution Distribution::from(const Dims& shape, const Recipe& recipe) {
  check_shape(shape);
  const auto& [grid, block, first] = recipe;
  const std::size_t axes = shape.size();
  if (grid.shape.size() != axes || first.size() != axes)
    fail<ValueError>("Distribution: the shape is {}, so the grid {} and the first place {} need {} axes", shape,
                     grid.shape, first, axes);
  const std::vector<int> ranks = ranks_of(grid);
  for (std::size_t axis = 0; axis < axes; ++axis) {
    if (first[axis] < 0 || first[axis] >= grid.shape[axis])
      fail<ValueError>("Distribution: the first place is {}, which is not in a grid of {}", first, grid.shape);
  }
  Table table{shape, std::vector<Indices>(ranks.size() * axes), recipe};
  for (std::size_t place = 0; place < ranks.size(); ++place) {
    auto rest = static_cast<std::int64_t>(place);
    for (std::size_t axis = axes; axis-- > 0; rest /= grid.shape[axis]) {
      const std::int64_t parts = grid.shape[axis];
      table.indices[static_cast<std::size_t>(ranks[place]) * axes + axis] =
          part_of(shape[axis], parts, (rest % parts - first[axis] + parts) % parts, block.empty() ? 0 : block[axis]);
    }
  }
  return Distribution(std::move(table));
}

Distribution Distribution::slabs(const Dims& shape, int ranks, int axis) {
  Dims grid = Dims::filled(shape.size(), 1);
  grid[normalized_axes("Distribution", {axis}, static_cast<int>(shape.size()))[0]] = ranks;
  return blocks(shape, {grid});
}

Distribution Distribution::blocks(const Dims& shape, const Grid& grid, const Dims& first) {
  return from(shape, {grid, {}, first.empty() ? Dims::filled(grid.shape.size(), 0) : first});
}

Distribution Distribution::block_cyclic(const Dims& shape, const Grid& grid, const Dims& block, const Dims& first) {
  if (block.empty() || block.size() != shape.size() || std::ranges::min(block) < 1)
    fail<ValueError>("Distribution: the block is {}; expected a positive extent for each axis of {}", block, shape);
  return from(shape, {grid, block, first.empty() ? Dims::filled(grid.shape.size(), 0) : first});
}

Distribution Distribution::boxes(std::span<const Box> all) {
  checked_ranks({std::ssize(all)});
  const std::size_t axes = all[0].lower.size();
  Table table{Dims::filled(axes, 0), {}};
  std::int64_t covered = 0;
  for (std::size_t rank = 0; rank < all.size(); ++rank) {
    const auto& [lower, upper] = all[rank];
    if (lower.size() != axes || upper.size() != axes ||
        !std::ranges::equal(lower, upper, [](auto from, auto to) { return 0 <= from && from <= to; })) {
      fail<ValueError>("Distribution: rank {}'s box is from {} to {}; expected {} axes, with 0 <= lower <= upper", rank,
                       lower, upper, axes);
    }
    check_shape(upper);
    Dims extents;
    for (std::size_t axis = 0; axis < axes; ++axis) {
      table.shape[axis] = std::max(table.shape[axis], upper[axis]);
      table.indices.push_back(Indices{lower[axis], upper[axis]}.within(0, upper[axis]));
      extents.push_back(upper[axis] - lower[axis]);
    }
    for (std::size_t other = 0; other < rank; ++other) {
      if (meet(all[other], all[rank]))
        fail<ValueError>("Distribution: the boxes of ranks {} and {} overlap", other, rank);
    }
    check_shape(table.shape);
    covered += product(extents);
  }
  if (covered != product(table.shape))
    fail<ValueError>("Distribution: the boxes hold {} elements, which leaves gaps in an array of {}", covered,
                     table.shape);
  return Distribution(std::move(table));
}

Distribution Distribution::boxes(const Communicator& ranks, const Box& own) {
  ranks.agree("Distribution", [&] {
    if (own.lower.size() != own.upper.size())
      fail<ValueError>("the box is from {} to {}, which differ in axes", own.lower, own.upper);
    return text("a box of {} axes", own.lower.size());
  });
  std::vector<std::int64_t> corners(own.lower.begin(), own.lower.end());
  corners.insert(corners.end(), own.upper.begin(), own.upper.end());
  const std::vector<std::int64_t> gathered = ranks.group().all_gather(std::span<const std::int64_t>(corners));
  const auto axes = std::ssize(own.lower);
  std::vector<Box> all;
  for (auto at = gathered.begin(); std::ssize(all) < ranks.size(); at += 2 * axes)
    all.push_back({Dims(at, at + axes), Dims(at + axes, at + 2 * axes)});
  return boxes(all);
}

Distribution Distribution::replicated(const Dims& shape, int ranks) {
  check_shape(shape);
  Table table{.shape = shape, .indices = {}, .is_replicated = true};
  for (int rank = checked_ranks({ranks}); rank > 0; --rank) {
    for (const std::int64_t extent : shape) table.indices.push_back({0, extent});
  }
  return Distribution(std::move(table));
}

const Dims& Distribution::shape() const { return table_->shape; }
int Distribution::ranks() const { return static_cast<int>(table_->indices.size() / shape().size()); }
bool Distribution::is_replicated() const { return table_->is_replicated; }
const std::optional<Distribution::Recipe>& Distribution::recipe() const { return table_->recipe; }

std::span<const Indices> Distribution::indices(int rank) const {
  if (rank < 0 || rank >= ranks())
    fail<ValueError>("Distribution: the rank is {}; expected 0 to {}", rank, ranks() - 1);
  return std::span(table_->indices).subspan(static_cast<std::size_t>(rank) * shape().size(), shape().size());
}

Dims Distribution::local_shape(int rank) const { return shape_of(indices(rank)); }

Distribution Distribution::permuted(const Dims& axes) const {
  const Dims order = normalized_axes("Distribution", axes, static_cast<int>(shape().size()));
  if (order.size() != shape().size()) fail<ValueError>("Distribution: {} is no order of the axes of {}", axes, shape());
  if (is_replicated()) return replicated(picked(shape(), order), ranks());
  if (const auto& made = recipe()) {
    const std::vector<int> before = ranks_of(made->grid);
    std::vector<int> after(before.size());
    const ConstView places = view(before, made->grid.shape).permuted(order);
    copy(Context::cpu(1), places, view(after, places.shape()));
    return from(picked(shape(), order),
                {{places.shape(), false, after}, picked(made->block, order), picked(made->first, order)});
  }
  Table table{picked(shape(), order), {}};
  for (int rank = 0; rank < ranks(); ++rank) {
    for (const std::int64_t axis : order) table.indices.push_back(indices(rank)[static_cast<std::size_t>(axis)]);
  }
  return Distribution(std::move(table));
}

Distribution Distribution::resized(int axis, std::int64_t extent) const {
  const auto along =
      static_cast<std::size_t>(normalized_axes("Distribution", {axis}, static_cast<int>(shape().size()))[0]);
  Table table = *table_;
  table.shape[along] = extent;
  if (table.recipe) return from(table.shape, *table.recipe);
  check_shape(table.shape);
  if (!is_whole(*this, along)) fail<ValueError>("Distribution: boxes divide axis {}, so it cannot be resized", along);
  for (std::size_t at = along; at < table.indices.size(); at += shape().size())
    table.indices[at] = {0, table.indices[at].count() == shape()[along] ? extent : 0};
  return Distribution(std::move(table));
}

bool operator==(const Distribution& a, const Distribution& b) {
  return a.table_ == b.table_ || (a.shape() == b.shape() && a.table_->indices == b.table_->indices);
}

std::string to_string(const Distribution& distribution) {
  const std::string shape = to_string(distribution.shape());
  if (distribution.is_replicated()) return shape + " on every rank";
  // The digest tells apart what the words do not.
  const auto& all = distribution.table_->indices;
  const std::uint64_t mark = digest({reinterpret_cast<const char*>(all.data()), all.size() * sizeof(Indices)}) >> 24;
  const auto& recipe = distribution.recipe();
  if (!recipe) return text("{} in boxes #{:010x}", shape, mark);
  const std::string blocks = recipe->block.empty() ? "" : text(" in cyclic blocks of {}", recipe->block);
  return text("{}{} on a grid of {} #{:010x}", shape, blocks, recipe->grid.shape, mark);
}

Distributed<Array> empty(const Context& context, const Communicator& ranks, Dtype dtype,
                         const Distribution& distribution) {
  Array share;
  ranks.agree("empty", [&] {
    const Spec spec = Spec::contiguous(dtype, distribution.local_shape(ranks.rank()), context.device());
    std::string words = checked_share(ranks, "the array", {spec, distribution});
    share = gnomon::empty(context, spec);
    return words;
  });
  return {share, distribution};
}

}  // namespace gnomon::distributed
