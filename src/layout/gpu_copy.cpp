#include <bit>
#include <cstdlib>
#include <cstring>

#include "core/format.hpp"
#include "layout/copier.hpp"
#include "layout/kernels/tile.cuh"
#include "layout/tiling.hpp"

namespace gnomon::layout {
namespace {

constexpr std::int64_t widest_access = 16;
// A tile kernel is compiled for its tile's shape. For less than this, that time would never be won back.
constexpr std::size_t bytes_worth_a_tile = 1 << 20;
constexpr std::int64_t long_run_bytes = 512;
constexpr std::int64_t max_gpu_tile_bytes = 24 << 10;
constexpr std::int64_t bytes_per_thread = 48;

struct Side {
  std::int64_t element_bytes;
  std::int64_t alignment;
};

/// The most elements along loop `inner` that one access of `operand` can move.
std::int64_t access_width(const Loops& loops, std::size_t inner, std::size_t operand, Side side) {
  if (loops[inner].strides[operand] != 1) return 1;
  std::int64_t width = std::max<std::int64_t>(std::min(widest_access, side.alignment) / side.element_bytes, 1);
  for (std::size_t loop = 0; loop < loops.size(); ++loop) {
    while ((loop == inner ? loops[loop].extent : loops[loop].strides[operand]) % width != 0) width /= 2;
  }
  return width;
}

/// Where both sides run along the innermost loop, treats neighbours as one element, and returns how many.
std::int64_t pack_neighbours(Loops& loops, std::array<Side, 2>& sides) {
  const std::int64_t width = std::min(access_width(loops, 0, 0, sides[0]), access_width(loops, 0, 1, sides[1]));
  loops[0].extent /= width;
  for (std::size_t operand = 0; operand < 2; ++operand) {
    sides.at(operand).element_bytes *= width;
    for (std::size_t loop = 1; loop < loops.size(); ++loop) loops[loop].strides[operand] /= width;
  }
  loops = simplified(loops);
  return width;
}

std::string copy_operation(const CopyProblem& problem, std::int64_t width) {
  const auto type = [&](Spec spec) {
    // Bits that move unchanged need only a type of their size, so that dtypes share kernels.
    constexpr std::array words{Dtype::uint8, Dtype::uint16, Dtype::uint32, Dtype::uint64, Dtype::complex128};
    const std::size_t bytes = size_of(spec.dtype);
    if (problem.is_verbatim() && std::min(problem.source.alignment, problem.destination.alignment) >= bytes) {
      spec.dtype = words.at(static_cast<std::size_t>(std::countr_zero(bytes)));
    }
    return element_type(spec);
  };
  return text("CopyElement<{}, {}, {}, {}, {}>", type(problem.destination), type(problem.source), width,
              problem.scale != 1, problem.source.conjugate);
}

/// False when a thread for each element, in the destination's order, already reads long runs of the source.
bool needs_tiles(const Loops& loops, std::int64_t element_bytes) {
  const std::vector<std::size_t> order = loops_by_stride(loops, 1);
  if (loops[0].strides[1] == 0 || std::ranges::is_sorted(order)) return false;
  return order[0] != 0 || loops[0].extent * element_bytes < long_run_bytes;
}

std::string braced(std::span<const int> values) {
  std::string list;
  for (const int value : values) list += text("{}, ", value);
  return "{" + list + "}";
}

ElementLaunch tile_launch(const Loops& loops, const std::array<Side, 2>& sides, const std::string& operation) {
  const std::vector<std::size_t> order = loops_by_stride(loops, 1);
  const std::int64_t element_bytes = std::max(sides[0].element_bytes, sides[1].element_bytes);
  const std::array widths{access_width(loops, 0, 0, sides[0]), access_width(loops, order[0], 1, sides[1])};
  const Dims tile = choose_tile(loops, {.element_bytes = element_bytes,
                                        .max_volume = std::min<std::int64_t>(max_gpu_tile_bytes / element_bytes, 8192),
                                        .run_overhead = 128,
                                        .tile_overhead = 512,
                                        .widths = widths,
                                        .max_rank = kernels::max_tile_rank});
  const std::array ragged = ragged_loops(loops, tile);

  kernels::TileShape shape{};
  kernels::TileStrides strides{};
  shape.ragged[0] = shape.ragged[1] = -1;
  Dims axis_of_loop = Dims::filled(loops.size(), -1);
  std::int64_t reach = 0;
  for (const std::size_t loop : order) {
    if (tile[loop] == 1) continue;
    const int axis = shape.rank++;
    axis_of_loop[loop] = axis;
    shape.extents[axis] = static_cast<int>(tile[loop]);
    for (std::size_t side = 0; side < 2; ++side) {
      strides.of[side][axis] = loops[loop].strides[side];
      reach += tile[loop] * std::abs(loops[loop].strides[side]);
      if (std::cmp_not_equal(loop, ragged.at(side))) continue;
      shape.ragged[side] = axis;
      strides.ragged_extents[side] = loops[loop].extent;
    }
  }
  std::ranges::copy_if(axis_of_loop, shape.write_order, [](std::int64_t axis) { return axis >= 0; });
  // An odd pitch spreads the threads that write neighbouring elements over the banks.
  const int write_pitch = shape.pitch(shape.write_order[0]);
  shape.padded_run = write_pitch % 2 == 0 ? write_pitch : 0;
  const std::int64_t per_thread =
      std::min<std::int64_t>(bytes_per_thread / element_bytes, 16 * std::min(widths[0], widths[1]));
  shape.threads =
      static_cast<int>(std::clamp<std::int64_t>(round_up(divide_up(shape.volume(), per_thread), 32), 64, 512));

  const Loops tiles = tile_loops(loops, tile, ragged);
  PackedIndexer indexer = pack_indexer(tiles, 4);
  std::string code = text(R"(#include <layout/kernels/tile.cuh>
using namespace gnomon::kernels;
struct Config {{
  using Copy = {};
  using Offset = {};
  static constexpr TileShape shape() {{ return {{{}, {}, {}, {}, {}, {}, {}, {}}}; }}
}};
extern "C" __global__ void __launch_bounds__(Config::shape().threads)
gnomon_permute(const {} tiles, const TileStrides strides, const ElementArguments arguments) {{
  copy_tile<Config>(tiles, strides, arguments);
}}
)",
                          operation, reach < (1 << 30) ? "int" : "long long", shape.rank, braced(shape.extents),
                          braced(shape.write_order), braced(shape.ragged), widths[1], widths[0], shape.padded_run,
                          shape.threads, indexer.type);
  std::vector<std::int64_t> constants(sizeof strides / sizeof(std::int64_t));
  std::memcpy(constants.data(), &strides, sizeof strides);
  return {.source = {.name = "gnomon_permute", .code = std::move(code)},
          .blocks = step_count(tiles),
          .threads = shape.threads,
          .indexer = std::move(indexer),
          .constants = std::move(constants)};
}

}  // namespace

ElementLaunch gpu_copy_launch(const CopyProblem& problem) {
  const auto side = [](const Spec& spec) {
    return Side{static_cast<std::int64_t>(size_of(spec.dtype)), static_cast<std::int64_t>(spec.alignment)};
  };
  std::array sides{side(problem.destination), side(problem.source)};
  Loops loops = problem.loops();
  const bool large = problem.destination.bytes() >= bytes_worth_a_tile;
  // Small copies of every length share one kernel.
  const std::string operation = copy_operation(problem, large ? pack_neighbours(loops, sides) : 1);
  if (large && needs_tiles(loops, sides[1].element_bytes)) return tile_launch(loops, sides, operation);
  return elementwise_launch("gnomon_copy", "", operation, loops, 2);
}

}  // namespace gnomon::layout
