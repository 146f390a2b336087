#pragma once

// Direct solutions of sparse systems on the CPUs of an MPI job, each checked against the matrix as on one rank.
// See docs/distributed-solvers.md.

#include <gnomon/distributed/distribution.hpp>
#include <gnomon/sparse/solver.hpp>

namespace gnomon::distributed {

/// A rank's share of a matrix, in any format and with the share's own indices. Slabs of rows need not move.
struct SparseOperand {
  sparse::Tensor local;
  Distribution distribution;
};

/// The first three are as in sparse::SolverOptions.
struct SparseSolverOptions {
  sparse::MatrixType type = sparse::MatrixType::general;
  sparse::MatrixView view = sparse::MatrixView::full;
  std::optional<Dtype> dtype{};
  /// Rank 0 gathers the pattern, without the values, and orders it alone. It needs no parallel ordering.
  bool gather_pattern = false;
};

/// The analysis of a pattern, and then the factors of a matrix. It holds a copy of the values, and no operand. After an
/// exception it can factorise again. Destroying it is collective too, but while an exception unwinds the stack:
/// then it waits for no rank, and the factors' memory is lost.
class GNOMON_API SparseSolver {
 public:
  SparseSolver(const Context& context, const Communicator& ranks, const SparseOperand& a,
               const SparseSolverOptions& options = {});
  SparseSolver(const SparseSolver&) = delete;
  SparseSolver& operator=(const SparseSolver&) = delete;
  ~SparseSolver();

  [[nodiscard]] Dtype dtype() const;
  [[nodiscard]] sparse::SolverInfo info() const;
  [[nodiscard]] std::string describe() const;

  /// The analysis is kept while the pattern is the same. Throws NumericalError for a matrix that is singular, not
  /// finite or, if it was said to be, not positive definite; and warns of one that is nearly singular.
  void factorize(const Context& context, const SparseOperand& a);
  /// False before the first `factorize`, and after one that failed on the matrix's values.
  [[nodiscard]] bool has_factors() const;

  /// Ends with a backward error of at most 1e-14, or in single precision 1e-6, or throws NumericalError and leaves `x`
  /// as it was. `b` is a vector or a matrix, and `x` may be `b`.
  sparse::SolveReport solve(const Context& context, const Operand& b, const Distributed<View>& x);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace gnomon::distributed
