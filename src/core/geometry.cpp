#include "core/geometry.hpp"

#include <cstdlib>

#include "core/format.hpp"

namespace gnomon {

Dims all_axes(int rank) {
  Dims axes;
  for (int axis = 0; axis < rank; ++axis) axes.push_back(axis);
  return axes;
}

Dims normalized_axes(std::string_view operation, const Dims& axes, int rank) {
  Dims result;
  for (const std::int64_t axis : axes) {
    if (axis < -rank || axis >= rank) {
      fail<ValueError>("{}: axis {} is out of range for an array with {} axes", operation, axis, rank);
    }
    const std::int64_t positive = axis < 0 ? axis + rank : axis;
    if (result.contains(positive)) fail<ValueError>("{}: axes {} names axis {} twice", operation, axes, positive);
    result.push_back(positive);
  }
  return result;
}

Spec broadcast_spec(std::string_view operation, std::string_view operand, const Spec& spec, const Dims& shape) {
  Spec result = spec;
  result.shape = shape;
  result.strides = Dims::filled(shape.size(), 0);
  const int added = result.rank() - spec.rank();
  for (int axis = 0; axis < spec.rank(); ++axis) {
    if (added < 0 || (spec.shape[axis] != 1 && spec.shape[axis] != shape[axis + added])) {
      fail<ValueError>("{}: {} has shape {}, which does not broadcast to {}", operation, operand, spec.shape, shape);
    }
    if (spec.shape[axis] != 1) result.strides[axis + added] = spec.strides[axis];
  }
  return result;
}

Dims distinct_shape(const Spec& spec) {
  Dims shape = spec.shape;
  for (int axis = 0; axis < spec.rank(); ++axis) {
    if (spec.strides[axis] == 0) shape[axis] = std::min<std::int64_t>(shape[axis], 1);
  }
  return shape;
}

ByteRange byte_range(const Spec& spec) {
  if (spec.size() == 0) return {};
  const auto element = static_cast<std::int64_t>(size_of(spec.dtype));
  ByteRange range{.begin = 0, .end = element};
  for (int axis = 0; axis < spec.rank(); ++axis) {
    const std::int64_t reach = (spec.shape[axis] - 1) * spec.strides[axis] * element;
    (reach < 0 ? range.begin : range.end) += reach;
  }
  return range;
}

bool may_overlap_itself(const Spec& spec) {
  if (spec.size() == 0 || spec.is_contiguous()) return false;
  // Each axis must step past everything that the axes with smaller strides reach.
  for (int axis = 0; axis < spec.rank(); ++axis) {
    if (spec.shape[axis] == 1) continue;
    const std::int64_t stride = std::abs(spec.strides[axis]);
    std::int64_t reach = 0;
    for (int other = 0; other < spec.rank(); ++other) {
      if (other == axis || spec.shape[other] == 1) continue;
      if (std::abs(spec.strides[other]) <= stride) reach += (spec.shape[other] - 1) * std::abs(spec.strides[other]);
    }
    if (stride <= reach) return true;
  }
  return false;
}

bool may_overlap(const ConstView& a, const ConstView& b) {
  return a.device() == b.device() && ranges_meet(a.data(), byte_range(a.spec()), b.data(), byte_range(b.spec()));
}

bool same_layout(const Spec& a, const Spec& b) {
  if (a.rank() != b.rank()) return false;
  bool same_strides = true;
  for (int axis = 0; axis < a.rank(); ++axis) {
    if (a.shape[axis] != b.shape[axis]) return false;
    same_strides = same_strides && (a.shape[axis] == 1 || a.strides[axis] == b.strides[axis]);
  }
  return same_strides || a.size() == 0;
}

bool same_elements(const ConstView& a, const ConstView& b) {
  return a.data() == b.data() && a.dtype() == b.dtype() && a.device() == b.device() && same_layout(a.spec(), b.spec());
}

void require_writable(std::string_view operation, std::string_view operand, const Spec& spec) {
  if (spec.conjugate) fail<ValueError>("{}: {} is a conjugated view, which cannot be written", operation, operand);
  if (may_overlap_itself(spec)) {
    fail<ValueError>("{}: {} has shape {} and strides {}, so its elements may overlap; it cannot be written", operation,
                     operand, spec.shape, spec.strides);
  }
}

void require_on(Device device, std::string_view operation, std::string_view operand, const Spec& spec) {
  spec.validate();
  if (spec.device != device) {
    fail<ValueError>("{}: {} is on {}, but the work is to run on {}", operation, operand, spec.device, device);
  }
}

}  // namespace gnomon
