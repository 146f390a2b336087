#pragma once

#include <gnomon/linalg.hpp>

namespace gnomon::linalg::test {

/// Expects every result to be what plain loops in double precision give, within the bound of its types.
/// `operands` hold the values from before the product, and `a` and `b` have at least two axes.
void expect_right_results(const Context& context, const MatmulOperands& operands, const MatmulOptions& options,
                          const MatmulParts<View>& results);

/// The one custom epilog that expect_right_results knows. The accumulator is float32, float64 or complex64.
Hook known_epilog(Device device, Dtype accumulator);

}  // namespace gnomon::linalg::test
