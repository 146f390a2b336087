#pragma once

// The one repacking step: a copy between any two layouts and dtypes on one device.

#include "layout/elementwise.hpp"

namespace gnomon::layout {

/// destination = scale * source, of one shape and not empty. They do not overlap, unless they are the same elements.
/// A scale other than 1 needs a floating-point destination.
struct CopyProblem {
  Spec source;
  Spec destination;
  double scale = 1;

  /// True when the bits of each element move unchanged.
  [[nodiscard]] bool is_verbatim() const {
    return source.dtype == destination.dtype && !source.conjugate && scale == 1;
  }
  /// Operand 0 is the destination and operand 1 the source.
  [[nodiscard]] Loops loops() const { return loops_over(destination.shape, {destination.strides, source.strides}); }
};

/// On a GPU it needs a DeviceScope.
using CopyFunction = std::function<void(const Context&, const void* source, void* destination)>;

CopyFunction plan_copy(const CopyProblem& problem);
CopyFunction plan_cpu_copy(const CopyProblem& problem);
ElementLaunch gpu_copy_launch(const CopyProblem& problem);

/// Zeroes memory on the context's device. On a GPU it needs a DeviceScope.
void fill_with_zeros(const Context& context, void* memory, std::size_t bytes);

}  // namespace gnomon::layout
