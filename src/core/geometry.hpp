#pragma once

// Questions about shapes, axes and the memory that a layout touches.

#include <gnomon/view.hpp>
#include <string_view>

#include "core/shared.hpp"

namespace gnomon {

constexpr std::int64_t divide_up(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }
constexpr std::int64_t round_up(std::int64_t a, std::int64_t b) { return divide_up(a, b) * b; }

/// 0, 1, ... rank - 1.
GNOMON_SHARED Dims all_axes(int rank);

/// Makes negative axes positive. Throws ValueError for one that is repeated or out of range.
GNOMON_SHARED Dims normalized_axes(std::string_view operation, const Dims& axes, int rank);

/// `spec` repeated to `shape` by NumPy's rules. Throws ValueError, naming the operand, if it cannot be.
Spec broadcast_spec(std::string_view operation, std::string_view operand, const Spec& spec, const Dims& shape);

/// A dense array with the shape of `like`, and its order of axes in memory.
inline Spec dense_like(const Spec& like, Dtype dtype, Device device) {
  return Spec::ordered(dtype, like.shape, like.axis_order(), device);
}

/// The shape without the repeats that strides of zero make.
Dims distinct_shape(const Spec& spec);

/// The alignment of an address or of an offset from an aligned one, up to max_alignment.
constexpr std::size_t alignment_of(std::uintptr_t address) {
  address |= max_alignment;
  return address & (~address + 1);
}

/// The bytes that a layout touches, counted from its first element.
struct ByteRange {
  std::int64_t begin = 0;
  std::int64_t end = 0;
  [[nodiscard]] std::size_t size() const { return static_cast<std::size_t>(end - begin); }
};
GNOMON_SHARED ByteRange byte_range(const Spec& spec);

/// For two ranges in one device's memory, each counted from an address.
inline bool ranges_meet(const void* a, ByteRange first, const void* b, ByteRange second) {
  const auto gap = reinterpret_cast<std::intptr_t>(b) - reinterpret_cast<std::intptr_t>(a);
  return first.size() > 0 && second.size() > 0 && first.begin < gap + second.end && gap + second.begin < first.end;
}

/// True unless the strides show that no two elements share an address.
bool may_overlap_itself(const Spec& spec);

/// True when the ranges of memory that the two views span meet.
GNOMON_SHARED bool may_overlap(const ConstView& a, const ConstView& b);

/// Equal shapes, and equal strides wherever they matter: an axis of one element may have any.
GNOMON_SHARED bool same_layout(const Spec& a, const Spec& b);

/// The same elements of the same memory.
GNOMON_SHARED bool same_elements(const ConstView& a, const ConstView& b);

/// Throws ValueError unless `spec` can be written: no conjugation flag and no elements that share an address.
GNOMON_SHARED void require_writable(std::string_view operation, std::string_view operand, const Spec& spec);

/// Throws ValueError unless `spec` is valid and on `device`.
void require_on(Device device, std::string_view operation, std::string_view operand, const Spec& spec);

}  // namespace gnomon
