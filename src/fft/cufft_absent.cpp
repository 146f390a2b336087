// Stands in for the cuFFT provider in a build without CUDA's headers.

#include "fft/provider.hpp"

namespace gnomon::fft {

const Provider& cufft_provider() { throw DeviceError(cuda::why_no_gpu()); }
std::optional<LibraryStatus> cufft_status() { return std::nullopt; }

}  // namespace gnomon::fft
