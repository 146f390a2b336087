#pragma once

#include <gnomon/device/complex.cuh>
#include <gnomon/dtype.hpp>

namespace gnomon {

/// Calls `visit` with a value of the type that kernels use for one of the four standard dtypes.
template <class Visit>
auto with_element_type(Dtype dtype, const Visit& visit) {
  switch (dtype) {
    case Dtype::float32: return visit(float{});
    case Dtype::float64: return visit(double{});
    case Dtype::complex64: return visit(device::Complex<float>{});
    default: return visit(device::Complex<double>{});
  }
}

}  // namespace gnomon
