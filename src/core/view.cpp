#include <gnomon/view.hpp>

#include "core/format.hpp"
#include "core/geometry.hpp"

namespace gnomon {

ConstView::ConstView(const void* data, Spec spec) : data_(data), spec_(std::move(spec)) {
  spec_.alignment = alignment_of(reinterpret_cast<std::uintptr_t>(data));
  spec_.conjugate = spec_.conjugate && is_complex(spec_.dtype);
  spec_.validate();
  if (data == nullptr && size() > 0) fail<ValueError>("view: the address of a {} array is null", spec_);
}

ConstView ConstView::permuted(const Dims& axes) const { return {data_, spec_.permuted(axes)}; }

ConstView ConstView::sliced(int axis, std::int64_t first, std::int64_t count, std::int64_t step) const {
  const std::int64_t along = normalized_axes("slice", {axis}, spec_.rank())[0];
  const std::int64_t extent = shape()[along];
  const auto is_inside = [&] {
    if (first < 0 || first >= extent) return false;
    return count == 1 || (step > 0 ? (extent - 1 - first) / step : -(first / step)) >= count - 1;
  };
  if (step == 0 || count < 0 || (count > 0 && !is_inside())) {
    fail<ValueError>("slice: {} elements from index {} in steps of {} do not fit an axis of {}", count, first, step,
                     extent);
  }
  Spec part = spec_;
  part.shape[along] = count;
  if (part.size() == 0) return {data_, part};
  const std::int64_t offset = first == 0 ? 0 : first * strides()[along] * static_cast<std::int64_t>(size_of(dtype()));
  if (count > 1) part.strides[along] *= step;
  return {static_cast<const std::byte*>(data_) + offset, part};
}

ConstView ConstView::broadcast(const Dims& shape) const {
  return {data_, broadcast_spec("broadcast", "the view", spec_, shape)};
}

ConstView ConstView::conjugated() const {
  Spec flipped = spec_;
  flipped.conjugate = !flipped.conjugate;
  return {data_, flipped};
}

void ConstView::require_dtype(Dtype dtype) const {
  if (dtype != spec_.dtype) fail<TypeError>("data: the array holds {}, but {} was asked for", spec_.dtype, dtype);
}

void detail::require_element_count(const Dims& shape, std::size_t count) {
  const std::int64_t wanted = Spec::contiguous(Dtype::uint8, shape).size();
  if (std::cmp_not_equal(wanted, count)) {
    fail<ValueError>("view: shape {} has {} elements, but the range has {}", shape, wanted, count);
  }
}

}  // namespace gnomon
