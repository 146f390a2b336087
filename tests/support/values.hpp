#pragma once

// Arrays of any dtype, layout and device, to and from plain complex numbers.

#include <random>

#include "support/devices.hpp"

namespace gnomon::test {

using Number = std::complex<double>;

/// The values in C order, once repeated to `shape`.
inline std::vector<Number> values_of(const Context& context, const ConstView& array, const Dims& shape) {
  return elements_of<Number>(context, array.broadcast(shape));
}

/// An array that holds `values`, given in C order and rounded to the spec's dtype.
inline Array array_of(const Context& context, const Spec& spec, const std::vector<Number>& values) {
  Array array = empty(context, spec);
  Dims strides = Spec::contiguous(spec.dtype, spec.shape).strides;
  if (is_complex(spec.dtype)) {
    copy(context, view(values.data(), spec.shape, strides), array);
  } else {
    for (std::int64_t& stride : strides) stride *= 2;
    copy(context, view(reinterpret_cast<const double*>(values.data()), spec.shape, strides), array);
  }
  return array;
}

inline Array filled(const Context& context, Dtype dtype, const Dims& shape, Number value) {
  const Spec spec = Spec::contiguous(dtype, shape);
  return array_of(context, spec, std::vector<Number>(static_cast<std::size_t>(spec.size()), value));
}

/// Parts from -1 to 1, or for an integer type from -100 to 100.
inline Array random_array(const Context& context, const Spec& spec, std::mt19937& random) {
  const auto draw = [&] {
    return (static_cast<double>(random() % 2001) - 1000) / (is_floating(spec.dtype) ? 1000 : 10);
  };
  std::vector<Number> values(static_cast<std::size_t>(spec.size()));
  for (Number& value : values) value = {draw(), draw()};
  return array_of(context, spec, values);
}

}  // namespace gnomon::test
