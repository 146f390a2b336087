#pragma once

#include <gnomon/linalg/decompose.hpp>
#include <gnomon/linalg/solve.hpp>
#include <gnomon/plan.hpp>
#include <variant>

namespace gnomon::linalg {

/// The type of the options says what is to be done.
using DenseTask = std::variant<SolveOptions, InverseOptions, DeterminantOptions, ConditionOptions, LeastSquaresOptions,
                               CholeskyOptions, LuOptions, LdlOptions, QrOptions, EighOptions, EigOptions, SvdOptions,
                               RandomizedSvdOptions, PolarOptions>;

struct DenseSpecs {
  StructuredSpec a;
  std::optional<Spec> b{};
  /// All of the results, if the caller lays them out.
  std::vector<Spec> results{};
  /// Forces "small", our kernels for batches of small matrices, or "lapack" or "cusolver".
  std::string provider{};
};

struct DenseOperands {
  ConstView a;
  std::optional<ConstView> b{};
};

/// Of mixed precision, and of the Newton-Schulz method.
struct IterationReport {
  int steps = 0;
  /// The result is that of the usual method.
  bool fell_back = false;
};

struct PlannedTask;

/// A solve or a decomposition that is validated and planned once, and executed many times.
class GNOMON_API DensePlan : public BasicPlan {
 public:
  DensePlan(const Context& context, const DenseTask& task, const DenseSpecs& specs);

  /// The specs to allocate the results with: those that the task's function returns, in the same order.
  [[nodiscard]] const std::vector<Spec>& outputs() const;
  [[nodiscard]] const Spec& statuses() const;

  /// Waits for the stream, and throws or warns as the statuses say.
  IterationReport execute(const Context& context, const DenseOperands& operands, const std::vector<View>& results,
                          Workspace workspace = {}) const;
  /// Only queues the work, so it can be captured in a CUDA graph. But the provider "cusolver" may wait.
  IterationReport execute_unchecked(const Context& context, const DenseOperands& operands,
                                    const std::vector<View>& results, const View& statuses,
                                    Workspace workspace = {}) const;

 private:
  explicit DensePlan(std::shared_ptr<const PlannedTask> planned);
  [[nodiscard]] const PlannedTask& planned() const;

  std::shared_ptr<const PlannedTask> planned_;
};

}  // namespace gnomon::linalg
