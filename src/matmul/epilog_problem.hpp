#pragma once

#include "matmul/problem.hpp"

namespace gnomon::linalg {

constexpr bool is_gradient(Activation activation) {
  return activation == Activation::relu_gradient || activation == Activation::gelu_gradient;
}
constexpr bool uses_mask(Activation activation) {
  return activation == Activation::relu || activation == Activation::relu_gradient;
}

/// Checks all that follows the product, and completes a problem whose extents, types and result are set.
void state_epilog(Problem& problem, const MatmulOptions& options);

/// The problem's bias, repeated to the batch's M x N.
Spec repeated_bias(const Problem& problem);

}  // namespace gnomon::linalg
