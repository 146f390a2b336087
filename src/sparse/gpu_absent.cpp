// Stands in for cuSPARSE in a build without CUDA's headers.

#include "sparse/fast_paths.hpp"
#include "sparse/providers.hpp"

namespace gnomon::sparse {

std::string cusparse_obstacle(const Problem& /*problem*/, const Operands& /*operands*/) { return cuda::why_no_gpu(); }

Prepare add_cusparse_product(ScheduleBuilder& /*builder*/, const Problem& /*problem*/, const Operands& /*operands*/,
                             const Structure& /*structure*/) {
  throw DeviceError(cuda::why_no_gpu());
}

bool suits_cusparse(const Tensor& /*matrix*/) { return false; }

void cusparse_transpose(const Context& /*context*/, const Segments& /*from*/, const Segments& /*to*/) {
  throw DeviceError(cuda::why_no_gpu());
}

std::optional<Tensor> cusparse_product(const Context& /*context*/, const Tensor& /*a*/, const Tensor& /*b*/) {
  return std::nullopt;
}

std::optional<LibraryStatus> cusparse_status() { return std::nullopt; }

}  // namespace gnomon::sparse
