#pragma once

// Parallel MUMPS, with the matrix, the right-hand sides and the solution all distributed. It is not trusted.

#include "distributed/solvers/sparse_rows.hpp"

namespace gnomon::distributed {

/// Every call is collective, and so is its end.
class SparseFactors {
 public:
  SparseFactors() = default;
  SparseFactors(const SparseFactors&) = delete;
  SparseFactors& operator=(const SparseFactors&) = delete;
  virtual ~SparseFactors() = default;

  /// Of rows with the pattern that it analysed. Returns false for a pivot that is zero, or must be positive and is not.
  virtual bool factorize(Work& work, const SparseRows& rows) = 0;
  /// For this rank's rows, with `width` numbers in each.
  virtual std::vector<Number> solve(Work& work, const std::vector<Number>& b, std::size_t width) = 0;
};

/// Analyses the pattern, of an order of 1 or more. The factors follow the strategy of `info`, and keep its counts.
std::unique_ptr<SparseFactors> analysed_by_mumps(Work& work, const SparseRows& rows, bool gathers_pattern,
                                                 sparse::SolverInfo& info);

}  // namespace gnomon::distributed
