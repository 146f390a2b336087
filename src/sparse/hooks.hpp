#pragma once

// Users' functions of a value: what they must be, and how they enter a kernel.

#include <gnomon/sparse/tensor.hpp>

#include "core/element_type.hpp"
#include "cuda/jit.hpp"
#include "sparse/kernels/shape.cuh"

namespace gnomon::sparse {

/// Throws unless it is absent, or of a form that runs on `device`, in `dtype`.
void require_usable(const char* operation, const char* name, const Hook& function, Device device, Dtype dtype);

struct DeviceFunction {
  /// What goes before the kernel, which must have named the type T.
  std::string declaration;
  /// An expression in `x`, and perhaps `index`.
  std::string call;
};

/// LTO-IR defines `symbol`, of a value in `dtype` and `indices` more arguments of that type, and is added to `source`.
DeviceFunction link_function(const Hook& function, const char* symbol, Dtype dtype, cuda::KernelSource& source,
                             int indices = 0, Dtype index_dtype = Dtype::int32);

cuda::KernelSource transform_kernel(const Tensor& tensor, const Hook& function, Dtype stored);

}  // namespace gnomon::sparse
