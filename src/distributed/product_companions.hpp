#pragma once

// What comes with a product and needs every rank's part of it: the bias's gradient and the largest magnitudes.

#include "distributed/product.hpp"

namespace gnomon::distributed {

/// Adds up vectors that ranks have made from their shares of a matrix, for the rows or columns of their shares of d.
class BiasGradientSum {
 public:
  BiasGradientSum(const Communicator& ranks, const MatmulDistributions& distributions, linalg::BiasGradient kind,
                  Dtype wide);

  /// Whether the local epilog makes this rank's part, in the result's own vector.
  [[nodiscard]] bool is_of_result() const;
  /// Collective.
  void run(const Context& context, const linalg::MatmulOperands& operands, const View& gradient) const;

 private:
  Communicator ranks_;
  linalg::BiasGradient kind_;
  /// This rank's part as a column, and a column for each rank's part of what this one wants.
  Spec own_;
  Spec parts_;
  std::optional<Exchange> exchange_;
};

/// Collective: replaces one float32 by the largest of all ranks', or by NaN if any is.
void take_largest(const Context& context, const Communicator& ranks, const View& value);

}  // namespace gnomon::distributed
