// The provider, and the layout of its tiles in shared memory.

#include "tensor/direct.hpp"

#include "core/format.hpp"
#include "tensor/fold.hpp"

namespace gnomon::tensor {
namespace {

constexpr std::int64_t widest_access = 16;

Cores cores_for(const Work& work, int architecture) {
  constexpr int first_with_these_instructions = 80;
  if (architecture < first_with_these_instructions) return Cores::plain;
  if (real_dtype(work.sum_dtype) == Dtype::float64) return Cores::tensor;
  const Dtype a = work[of_a].dtype;
  if (a == work[of_b].dtype && (a == Dtype::float16 || a == Dtype::bfloat16) && !is_complex(work.sum_dtype))
    return Cores::half_tensor;
  // TF32 is as precise as either half type.
  const bool rounds = work.arithmetic >= Arithmetic::tf32 && work.arithmetic <= Arithmetic::float16;
  return rounds ? Cores::tensor : Cores::plain;
}

/// A product with nothing to sum still has one term.
Work with_sums(Work work) {
  if (work.order(of_a, sums).empty()) work.modes.emplace_back();
  return work;
}

/// The most lanes, among those that are served together, whose elements are in one bank.
std::int64_t bank_conflicts(const DirectWork& direct, const Tile& tile, const Dims& strides) {
  const std::int64_t banks = 128 / static_cast<std::int64_t>(size_of(direct.work.sum_dtype));
  const Sides sides = direct.sides(tile);
  const auto offset = [&](Group group, std::int64_t line) {
    std::int64_t sum = 0;
    for (const std::int64_t mode : direct.group_orders.at(group)) {
      sum += line % tile[mode] * strides[mode];
      line /= tile[mode];
    }
    return sum;
  };
  std::array<std::int64_t, 32> uses{};
  for (std::int64_t lane = 0; lane < banks; ++lane) {
    if (lane / 4 < sides[rows] && lane % 4 * 2 < sides[columns])
      ++uses.at((offset(rows, lane / 4) + offset(columns, lane % 4 * 2)) % banks);
  }
  return std::ranges::max(uses);
}

void add_kernel(ScheduleBuilder& builder, const DirectWork& direct, const DirectShape& shape, std::int64_t stride) {
  DirectLaunch launch = direct_launch(direct, shape, stride);
  const Sides sides = direct.sides(shape.tile);
  auto kernel = cuda::ParallelLoads::load(builder.device(), std::exchange(launch.source, {}));
  builder.add(
      {.description = text("direct kernel for {}: tiles of {} x {} x {} on {} cores{}", in_words(direct.work),
                           sides[rows], sides[columns], sides[sums], direct.cores == Cores::plain ? "plain" : "tensor",
                           shape.parts > 1 ? text(", with the sums in {} parts", shape.parts) : ""),
       .run = [kernel = std::move(kernel), launch, work = direct.work](const Frame& frame) {
         const kernels::TensorArguments arguments = kernel_arguments(work, frame);
         kernel.get()->launch(*frame.context, launch.blocks, launch.threads, {&arguments});
       }});
}

}  // namespace

DirectWork::DirectWork(const Work& given, const GpuProperties& properties)
    : Tiling(with_sums(given)),
      gpu(properties),
      cores(cores_for(given, properties.architecture)),
      depth_unit(cores == Cores::half_tensor ? 16
                 : cores == Cores::tensor    ? 8
                                             : widest_access / static_cast<std::int64_t>(size_of(given.sum_dtype))) {}

bool DirectWork::sums_adjoin(Slot slot) const {
  return orders.at(slot).empty() || group_of(work.modes[orders.at(slot)[0]]) == sums;
}

std::int64_t DirectWork::pitch(Slot slot, std::int64_t lines, std::int64_t depth) const {
  // Any odd multiple of the elements that neighbouring lanes read will do.
  const std::int64_t bytes = work.element_bytes(slot);
  std::int64_t unit = widest_access / bytes;
  if (cores == Cores::tensor) unit = std::max(unit, sums_adjoin(slot) ? 4 : 32 / bytes);
  if (cores == Cores::plain && !sums_adjoin(slot)) return round_up(lines, unit);
  return (divide_up(sums_adjoin(slot) ? depth : lines, unit) | 1) * unit;
}

std::int64_t DirectWork::buffer_bytes(Slot slot, std::int64_t lines, std::int64_t depth) const {
  return pitch(slot, lines, depth) * (sums_adjoin(slot) ? lines : depth) * work.element_bytes(slot);
}

bool DirectWork::keeps_order(const Tile& tile, Slot slot) const {
  if (orders.at(slot).empty()) return true;
  const std::int64_t inner = orders.at(slot)[0];
  const Group group = group_of(work.modes[inner]);
  const auto is_first = [&](std::int64_t mode) { return mode == inner || tile[mode] > 1; };
  return group == batch || *std::ranges::find_if(group_orders.at(group), is_first) == inner;
}

std::int64_t DirectWork::access_width(const Tile& tile, Slot slot) const {
  if (orders.at(slot).empty()) return 1;
  const std::int64_t inner = orders.at(slot)[0];
  if (work.modes[inner].strides[slot] != 1 || group_of(work.modes[inner]) == batch) return 1;
  if (slot != of_d && !keeps_order(tile, slot)) return 1;
  const std::int64_t bytes = work.element_bytes(slot);
  std::int64_t width = std::min(widest_access, static_cast<std::int64_t>(work[slot].alignment)) / bytes;
  if (slot == of_d) width = std::min(width, widest_access / static_cast<std::int64_t>(size_of(work.sum_dtype)));
  std::int64_t bits = tile[inner] | work.modes[inner].extent | std::max<std::int64_t>(width, 1);
  for (const std::int64_t mode : orders.at(slot)) bits |= mode == inner ? 0 : work.modes[mode].strides[slot];
  width = bits & -bits;
  return width * bytes < 4 && slot != of_d ? 1 : width;
}

Dims staging_strides(const DirectWork& direct, const Tile& tile) {
  const Dims& order = direct.orders[of_d];
  const std::int64_t width = direct.access_width(tile, of_d);
  Dims gaps = Dims::filled(tile.size(), 0);
  const auto strides = [&] {
    Dims all = Dims::filled(tile.size() + 1, 0);
    std::int64_t& length = all[tile.size()] = 1;
    for (const std::int64_t mode : order) length = (all[mode] = length + gaps[mode]) * tile[mode];
    return all;
  };
  const std::int64_t most = strides().back() * 5 / 4;
  for (const std::int64_t mode : order) {
    if (tile[mode] == 1 || strides()[mode] == 1) continue;
    gaps[mode] = std::ranges::min({0 * width, width, 2 * width, 4 * width}, {}, [&](std::int64_t gap) {
      gaps[mode] = gap;
      return strides().back() > most ? INT64_MAX : bank_conflicts(direct, tile, strides());
    });
  }
  return strides();
}

void offer_direct(const Work& work, const GpuProperties& gpu, std::size_t count, Methods& methods) {
  const DirectWork direct(work, gpu);
  for (const bool is_split : {false, true}) {
    std::vector<DirectShape> shapes = direct_shapes(direct, is_split);
    shapes.resize(std::min(count, shapes.size()));
    for (const DirectShape& shape : shapes) {
      methods.push_back({is_split ? "split" : "direct", shape.seconds,
                         [=](ScheduleBuilder& builder, const Work& placed, std::size_t) {
                           if (!is_split) return add_kernel(builder, DirectWork(placed, gpu), shape, 0);
                           const Parts parts = in_parts(builder, placed, shape.parts);
                           add_kernel(builder, DirectWork(parts.first, gpu), shape, parts.stride);
                           add_fold(builder, parts.second, 0);
                         }});
    }
  }
}

}  // namespace gnomon::tensor
