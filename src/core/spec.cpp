#include <bit>
#include <charconv>
#include <cstdlib>
#include <gnomon/spec.hpp>

#include "core/format.hpp"
#include "core/geometry.hpp"

namespace gnomon {
namespace {

constexpr double max_bytes = 0x1p62;

void require_valid_shape(Dtype dtype, const Dims& shape) {
  auto bytes = static_cast<double>(size_of(dtype));
  for (const std::int64_t extent : shape) {
    if (extent < 0) fail<ValueError>("shape {} has a negative extent", shape);
    bytes *= static_cast<double>(std::max<std::int64_t>(extent, 1));
  }
  if (bytes > max_bytes) fail<ValueError>("a {} array of shape {} is past the limit of 2^62 bytes", dtype, shape);
}

Dims permutation(std::string_view operation, const Dims& axes, int rank) {
  if (std::cmp_not_equal(axes.size(), rank)) {
    fail<ValueError>("{}: axes {} must name each of the array's {} axes once", operation, axes, rank);
  }
  return normalized_axes(operation, axes, rank);
}

bool is_packed_in_order(const Spec& spec, const Dims& order) {
  std::int64_t expected = 1;
  for (int i = spec.rank() - 1; i >= 0; --i) {
    const std::int64_t axis = order[i];
    if (spec.shape[axis] != 1 && spec.strides[axis] != expected) return spec.size() == 0;
    expected *= spec.shape[axis];
  }
  return true;
}

}  // namespace

Device Device::cuda(int index) {
  if (index < 0) fail<ValueError>("a GPU's number cannot be negative, but it is {}", index);
  Device device;
  device.index_ = index;
  return device;
}

Device Device::parse(std::string_view text) {
  if (text == "cpu") return cpu();
  if (text == "cuda") return cuda(0);
  if (text.starts_with("cuda:")) {
    int index = 0;
    const char* const last = text.data() + text.size();
    const auto [end, error] = std::from_chars(text.data() + 5, last, index);
    if (error == std::errc{} && end == last) return cuda(index);
  }
  fail<ValueError>("'{}' is not a device; expected cpu, cuda or cuda:N", text);
}

Spec Spec::contiguous(Dtype dtype, const Dims& shape, Device device) {
  return ordered(dtype, shape, all_axes(static_cast<int>(shape.size())), device);
}

Spec Spec::ordered(Dtype dtype, const Dims& shape, const Dims& order, Device device) {
  require_valid_shape(dtype, shape);
  Spec spec{.dtype = dtype, .shape = shape, .strides = shape, .device = device};
  const Dims axes = permutation("Spec::ordered", order, spec.rank());
  std::int64_t stride = 1;
  for (int i = spec.rank() - 1; i >= 0; --i) {
    spec.strides[axes[i]] = stride;
    stride *= std::max<std::int64_t>(shape[axes[i]], 1);
  }
  return spec;
}

std::int64_t Spec::size() const {
  std::int64_t count = 1;
  for (const std::int64_t extent : shape) count *= extent;
  return count;
}

Dims Spec::axis_order() const {
  // Axes whose strides say nothing about memory keep their places, and the others are sorted around them.
  const auto is_placed = [&](std::int64_t axis) { return shape[axis] > 1 && strides[axis] != 0; };
  Dims order = all_axes(rank());
  for (int i = 1; i < rank(); ++i) {
    if (!is_placed(order[i])) continue;
    for (int at = i, before = i - 1; before >= 0; --before) {
      if (!is_placed(order[before])) continue;
      if (std::abs(strides[order[before]]) >= std::abs(strides[order[at]])) break;
      std::swap(order[before], order[at]);
      at = before;
    }
  }
  return order;
}

bool Spec::is_contiguous() const { return is_packed_in_order(*this, all_axes(rank())); }

bool Spec::is_dense() const { return is_packed_in_order(*this, axis_order()); }

Spec Spec::permuted(const Dims& axes) const {
  const Dims from = permutation("permute", axes, rank());
  Spec result = *this;
  for (int axis = 0; axis < rank(); ++axis) {
    result.shape[axis] = shape[from[axis]];
    result.strides[axis] = strides[from[axis]];
  }
  return result;
}

void Spec::validate() const {
  require_valid_shape(dtype, shape);
  if (strides.size() != shape.size()) fail<ValueError>("shape {} and strides {} differ in length", shape, strides);
  double reach = 0;
  for (int axis = 0; axis < rank(); ++axis) {
    if (shape[axis] > 1) reach += static_cast<double>(shape[axis] - 1) * std::abs(static_cast<double>(strides[axis]));
  }
  if (reach * static_cast<double>(size_of(dtype)) > max_bytes) {
    fail<ValueError>("shape {} with strides {} is past the limit of 2^62 bytes", shape, strides);
  }
  const std::size_t needed = size_of(real_dtype(dtype));
  if (!std::has_single_bit(alignment) || (alignment < needed && size() > 0)) {
    fail<ValueError>("{} data must be aligned to a power of two of at least {} bytes, but is aligned to {}", dtype,
                     needed, alignment);
  }
}

std::string to_string(const Dims& dims) {
  std::string joined;
  for (const std::int64_t value : dims) joined += (joined.empty() ? "" : ", ") + std::to_string(value);
  return "(" + joined + (dims.size() == 1 ? ",)" : ")");
}

std::string to_string(Device device) { return device.is_cpu() ? "cpu" : text("cuda:{}", device.index()); }

std::string to_string(const Spec& spec) {
  return text("{}{} {}{} on {}", spec.conjugate ? "conjugated " : "", spec.dtype, spec.shape,
              spec.is_contiguous() ? "" : text(" with strides {}", spec.strides), spec.device);
}

}  // namespace gnomon
