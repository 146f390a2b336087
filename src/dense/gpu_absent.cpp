// Stands in for cuSOLVER in a build without CUDA's headers.

#include "dense/routines.hpp"

namespace gnomon::linalg::dense {

const Routines& cusolver_routines() { throw DeviceError(cuda::why_no_gpu()); }
std::optional<LibraryStatus> cusolver_status() { return std::nullopt; }

}  // namespace gnomon::linalg::dense
