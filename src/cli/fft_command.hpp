#pragma once

#include <gnomon/fft.hpp>
#include <string>

namespace gnomon::cli {

/// What `gnomon fft` was asked to do. With neither a filter nor a kernel, that is a plain transform.
struct FftRequest {
  std::string input;
  std::string output;
  std::string filter;
  std::string kernel;
  Dims axes;
  Device device;
  bool inverse = false;
  /// NumPy's default rather than the library's, so that --inverse undoes a transform.
  fft::Norm norm = fft::Norm::backward;
  fft::ConvolveMode mode = fft::ConvolveMode::full;
  bool describe = false;
};

void run_fft(const FftRequest& request);

}  // namespace gnomon::cli
