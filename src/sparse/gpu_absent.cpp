// Stands in for cuSPARSE in a build without CUDA's headers.

#include "sparse/providers.hpp"

namespace gnomon::sparse {

std::string cusparse_obstacle(const Problem& /*problem*/, const Operands& /*operands*/) { return cuda::why_no_gpu(); }

Prepare add_cusparse_product(ScheduleBuilder& /*builder*/, const Problem& /*problem*/, const Operands& /*operands*/,
                             const Structure& /*structure*/) {
  throw DeviceError(cuda::why_no_gpu());
}

std::optional<LibraryStatus> cusparse_status() { return std::nullopt; }

}  // namespace gnomon::sparse
