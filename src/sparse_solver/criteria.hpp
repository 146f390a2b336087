#pragma once

// When an answer is accepted and a matrix is called singular, on one rank or on many.

#include <gnomon/dtype.hpp>

namespace gnomon::sparse::direct {

struct Criteria {
  static constexpr int most_refinement_steps = 10;
  static constexpr int most_probe_rounds = 12;

  /// The backward error that an answer may have.
  double bound;
  /// Rounding its entries leaves a singular matrix with about 1 / epsilon, of which one vector shows only a part.
  double singular_condition;
  /// cuDSS replaces pivots that are ten times smaller, so past this its factors are those of a singular matrix too.
  double hopeless_condition;
  /// About how often a probe has so little along a null vector that a singular matrix passes.
  double vanished_probe;
  /// A smaller solution may have lost digits to underflow.
  double least_solution;

  static Criteria of(Dtype dtype) {
    return real_dtype(dtype) == Dtype::float32 ? Criteria{1e-6, 1e5, 1e4, 1e-4, 1e-34}
                                               : Criteria{1e-14, 5e13, 1e12, 1e-6, 1e-300};
  }

  /// Half the bound leaves room for the rounding in a caller's own check.
  [[nodiscard]] bool ends_refinement(double error, double before) const {
    return error <= bound / 2 || !(error < 0.7 * before);
  }
};

}  // namespace gnomon::sparse::direct
