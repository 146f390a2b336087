// Stands in for the cuBLASLt provider in a build without CUDA's headers.

#include "matmul/work.hpp"

namespace gnomon::linalg {

std::optional<Step> build_with_cublaslt(const Work& /*work*/, ScheduleBuilder& /*builder*/) {
  throw DeviceError(cuda::why_no_gpu());
}
std::optional<LibraryStatus> cublaslt_status() { return std::nullopt; }

}  // namespace gnomon::linalg
