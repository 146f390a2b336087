#pragma once

// All that a solver keeps for one pattern. Its parts point to one another, so it stays where it is made.

#include "sparse_solver/factors.hpp"

namespace gnomon::sparse::direct {

class System {
  // These come first to be destroyed last: the end of the factors waits for what still uses them.
  /// Made at the first transposed solve. It needs factors of its own only if the provider cannot transpose.
  std::optional<Matrix> transpose_;
  std::optional<Factors> transpose_factors_;
  bool is_transpose_current_ = false;
  FactorizationOptions options_;

 public:
  /// It takes the values too.
  System(const Context& context, const Problem& problem, std::span<const Piece> pieces);
  System(const System&) = delete;
  System& operator=(const System&) = delete;

  void factorize(const Context& context, const FactorizationOptions& options);
  SolveReport solve(const Context& context, const ConstView& b, const View& x, const SolveOptions& options);
  LogDeterminant determinant(const Context& context);
  Array detail(const Context& context, Detail which);
  Ordering ordering(const Context& context);

  Matrix matrix;
  /// Ours, if a provider was given one.
  std::optional<Ordering> own_ordering;
  Factors factors{matrix, own_ordering};
};

}  // namespace gnomon::sparse::direct
