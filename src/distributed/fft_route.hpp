#pragma once

// The distributions that a transform passes through. The route is the same on every rank.

#include <gnomon/distributed/fft.hpp>

namespace gnomon::distributed {

/// A local transform of some axes, or with none an exchange. The distribution is that of its result.
struct FftLeg {
  Dims axes;
  Distribution distribution;
};

/// `axes` are positive, and `shape` is the result's.
std::vector<FftLeg> fft_route(const Distribution& input, const Dims& axes, const Dims& shape,
                              const FftOptions& options);

}  // namespace gnomon::distributed
