#pragma once

// What a provider does for the solver. It sees only the equilibrated matrix, and nothing that it says is trusted.

#include "core/loader.hpp"
#include "sparse_solver/matrix.hpp"

namespace gnomon::sparse::direct {

/// How to analyse and factorise. The matrix outlives the engine.
struct Recipe {
  const Matrix& matrix;
  Strategy strategy = Strategy::plain;
  Pivoting pivoting = matrix.problem.options.pivoting;
  /// Without one, the provider orders the matrix.
  const Ordering* ordering = nullptr;

  [[nodiscard]] const Problem& problem() const { return matrix.problem; }
  [[nodiscard]] const SolverOptions& options() const { return matrix.problem.options; }
  /// That of the user, or the one with scaling.
  [[nodiscard]] Matching matching() const {
    if (strategy != Strategy::matching) return Matching::none;
    return options().matching.value_or(Matching::automatic) == Matching::automatic
               ? Matching::product
               : options().matching.value_or(Matching::none);
  }
};

/// A pivot that is zero, or in a matrix said to be definite not positive.
struct Breakdown {
  /// Negative if the provider does not say.
  int row = -1;
};

/// Making one analyses the pattern. After an exception it is only destroyed.
class Engine {
 public:
  Engine() = default;
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  virtual ~Engine() = default;

  /// Of the values that the matrix now has.
  virtual std::optional<Breakdown> factorize(const Context& context, const FactorizationOptions& options) = 0;
  /// Both arrays are dense by columns. Only a general matrix is `transposed`, and only if the engine can.
  virtual void solve(const Context& context, bool transposed, const ConstView& b, const View& x) = 0;
  [[nodiscard]] virtual bool can_transpose() const { return true; }

  /// These give nothing where the factors do not tell. Scales are those beyond the equilibration.
  /// @{
  virtual std::optional<std::int64_t> negative_eigenvalues() = 0;
  virtual std::optional<LogDeterminant> determinant() = 0;
  virtual std::optional<Array> detail(Detail which) = 0;
  /// @}

  SolverInfo info;
};

/// Each throws LibraryError if its library is missing.
/// @{
std::unique_ptr<Engine> make_mumps(const Recipe& recipe);
std::unique_ptr<Engine> make_cudss(const Context& context, const Recipe& recipe);
/// `flops` gets an estimate for its ordering.
std::unique_ptr<Engine> make_klu(const Recipe& recipe, double& flops);
/// @}

LibraryStatus klu_status();
LibraryStatus mumps_status();
std::optional<LibraryStatus> cudss_status();

/// Chooses the provider, unless one is named, and the ordering. One of our own goes into `ordering`, or comes from it.
std::unique_ptr<Engine> make_engine(const Context& context, Recipe recipe, const std::string& provider,
                                    std::optional<Ordering>& ordering);

[[noreturn]] void throw_short_of_memory(const MemoryError& cause, const SolverInfo& info);

/// A host array.
Array array_of(std::span<const int> numbers);

/// The product of a host array's elements.
LogDeterminant product_of(const ConstView& pivots);

}  // namespace gnomon::sparse::direct
