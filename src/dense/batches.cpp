#include "dense/batches.hpp"

namespace gnomon::linalg::dense {
namespace {

/// Nothing unless one stride steps through the batch in C order.
std::optional<Region> merged(const Region& array, int tail_rank) {
  const Spec& spec = array.spec;
  if (spec.alignment < size_of(spec.dtype)) return std::nullopt;
  Region batch = array;
  batch.spec.shape = {1, 1, 1};
  batch.spec.strides = {1, 1, 1};
  const int first = spec.rank() - tail_rank;
  for (int axis = first; axis < spec.rank(); ++axis) {
    batch.spec.shape[1 + axis - first] = spec.shape[axis];
    batch.spec.strides[1 + axis - first] = spec.strides[axis];
  }
  std::int64_t& count = batch.spec.shape[0];
  for (int axis = first - 1; axis >= 0; --axis) {
    if (spec.shape[axis] == 1) continue;
    if (count == 1) batch.spec.strides[0] = spec.strides[axis];
    if (spec.size() > 0 && spec.strides[axis] != batch.spec.strides[0] * count) return std::nullopt;
    count *= spec.shape[axis];
  }
  batch.spec = canonical(batch.spec);
  return batch;
}

/// With the batch in C order, and each matrix by rows or by columns as `like` has it.
Region mergeable_like(ScheduleBuilder& builder, const Spec& like, int tail_rank, Dtype dtype) {
  Dims order = all_axes(like.rank());
  if (tail_rank == 2 && std::abs(like.strides.end()[-2]) < std::abs(like.strides.back()))
    std::swap(order.end()[-1], order.end()[-2]);
  return builder.temporary(dtype, like.shape, order);
}

}  // namespace

Region as_batch(ScheduleBuilder& builder, const Region& array, int tail_rank, const Dims& batch, Dtype dtype) {
  const Dims tail(array.spec.shape.end() - tail_rank, array.spec.shape.end());
  const auto spread = [&](Region region) {
    region.spec = broadcast_spec(builder.operation(), "an operand", region.spec, joined(batch, tail));
    return region;
  };
  const auto copied = [&](const Region& region) {
    Region copy = mergeable_like(builder, region.spec, tail_rank, dtype);
    builder.copy("repack", region, copy);
    return copy;
  };
  // One member for all is converted once, and not repeated in memory.
  const bool is_single = Spec::contiguous(dtype, batch_of(array.spec, tail_rank)).size() == 1;
  const bool converts = array.spec.dtype != dtype || array.spec.alignment < size_of(dtype);
  const Region whole = spread(is_single && converts ? copied(array) : array);
  if (const auto found = merged(whole, tail_rank); found && whole.spec.dtype == dtype) return *found;
  return merged(copied(whole), tail_rank).value();
}

Region ResultBatches::add(const Region& result, int tail_rank) {
  if (const auto found = merged(result, tail_rank)) return *found;
  const Region temporary = mergeable_like(builder_, result.spec, tail_rank, result.spec.dtype);
  copies_.emplace_back(temporary, result);
  return merged(temporary, tail_rank).value();
}

void ResultBatches::deliver() const {
  for (const auto& [temporary, result] : copies_) builder_.copy("repack", temporary, result);
}

}  // namespace gnomon::linalg::dense
