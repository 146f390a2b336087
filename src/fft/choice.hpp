#pragma once

#include "fft/provider.hpp"

namespace gnomon::fft {

struct Choice {
  const Provider* provider;
  std::string reason;
};

/// The provider for a whole transform: the one named by `forced`, or if that is empty the one expected to be fastest.
Choice choose_provider(const char* operation, const Pass& transform, std::string_view forced);

}  // namespace gnomon::fft
