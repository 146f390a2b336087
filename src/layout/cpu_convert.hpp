#pragma once

#include <cstdint>
#include <gnomon/dtype.hpp>

namespace gnomon::layout {

/// How each element changes on the way, beyond its type.
struct Scaling {
  double scale = 1;
  bool conjugate = false;
};

/// Converts `count` elements. Strides are in elements.
using RunConverter = void (*)(void* destination, std::int64_t destination_stride, const void* source,
                              std::int64_t source_stride, std::int64_t count, Scaling scaling);

/// Not for a complex source with a real destination.
RunConverter run_converter(Dtype destination, Dtype source);

}  // namespace gnomon::layout
