// Stands in for the GPU's libraries in a build without CUDA's headers.

#include <gnomon/error.hpp>

#include "bindings/libraries.hpp"
#include "cuda/device.hpp"

namespace gnomon::bindings {

Library open_gpu_library(std::string_view /*name*/) { throw DeviceError(cuda::why_no_gpu()); }

}  // namespace gnomon::bindings
