#pragma once

// The factors of a sparse matrix, with it, the right-hand sides and the solution all distributed. They are not trusted.

#include <variant>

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

/// Or else why the ranks cannot order the pattern together.
using Analysis = std::variant<std::unique_ptr<SparseFactors>, std::string>;

/// Of an order of 1 or more. The factors follow the strategy of `info`, and keep its counts.
Analysis analysed_by_mumps(Work& work, const SparseRows& rows, bool gathers_pattern, sparse::SolverInfo& info);

/// By the dense solver, which needs no ordering. They follow the strategy too.
std::unique_ptr<SparseFactors> dense_factors(const SparseRows& rows, sparse::SolverInfo& info);

}  // namespace gnomon::distributed
