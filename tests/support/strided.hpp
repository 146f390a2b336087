#pragma once

// Arrays of any layout in blocks of random bytes, and a copy between them by a plain loop over the indices.

#include <gnomon/core.hpp>
#include <random>

namespace gnomon::test {

/// How an array lies in memory that is aligned to max_alignment.
struct Placement {
  Dtype dtype = Dtype::float32;
  Dims order{};   ///< The axes, outermost first. Empty for C order.
  Dims steps{};   ///< What multiplies each axis's dense stride: 2 leaves gaps, -1 reverses, 0 repeats. Empty for ones.
  int shift = 0;  ///< Real numbers skipped at the start.
  bool conjugate = false;
};

struct CopyCase {
  Dims shape;
  Placement source;
  Placement destination;
};

Spec spec_of(const Dims& shape, const Placement& placement, Device device);

CopyCase random_copy(std::mt19937& random);

/// Expects gnomon::copy to leave the destination's whole block as the plain loop does, and the source's unchanged.
void expect_right_copy(const Context& context, const CopyCase& copy, Device from, Device to);

}  // namespace gnomon::test
