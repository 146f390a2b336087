#pragma once

// d = alpha * einsum(expression, operands...) + beta * c

#include <gnomon/plan.hpp>
#include <gnomon/tensor/path.hpp>

namespace gnomon::tensor {

/// What products are worked out in.
enum class Arithmetic : std::uint8_t {
  /// The precision of the operands and the result, and float32 at least. Intermediates have it too.
  standard,
  float32,
  float64,
  /// A GPU may round float32 operands to these three. With operands of that very type, intermediates have it too.
  tf32,
  bfloat16,
  float16,
  /// A GPU may make float32 of several products of bfloat16, or float64 of products of integers.
  emulated,
};

/// How a plan lays out a result.
enum class ResultLayout : std::uint8_t {
  row_major,
  column_major,
  /// As the operands' axes lie in memory, which may be quicker to write.
  optimized,
};

struct ContractionOptions {
  Arithmetic arithmetic = Arithmetic::standard;
  /// By default that of the operands and c, by NumPy's promotion.
  std::optional<Dtype> result_dtype{};
  ResultLayout result_layout = ResultLayout::row_major;
  PathOptions path{};
  /// The most workspace, in bytes. The path, its slices and the providers are chosen to keep within it.
  std::optional<std::size_t> memory_limit{};
  /// Times several providers for each pair while planning, in place of trusting the cost model.
  bool measure = false;
  /// Forces "gemm", "permuted_gemm" or "loops"; on a GPU "direct" or "split"; on the CPU "blocked".
  std::string provider{};
};

struct ContractionSpecs {
  std::vector<Spec> operands;
  std::optional<Spec> c{};
  /// The result, if the caller lays it out.
  std::optional<Spec> d{};
};

struct ContractionOperands {
  std::vector<ConstView> operands;
  std::complex<double> alpha = 1;
  /// It broadcasts to the result's shape, and may be the result.
  std::optional<ConstView> c{};
  /// Must come with `c`. When it is zero, `c` is not read.
  std::optional<std::complex<double>> beta{};

  [[nodiscard]] GNOMON_API ContractionSpecs specs() const;
};

struct PlannedContraction;

/// A contraction of any number of operands that is validated and planned once, and executed many times.
class GNOMON_API ContractionPlan : public BasicPlan {
 public:
  ContractionPlan(const Context& context, const Expression& expression, const ContractionSpecs& specs,
                  const ContractionOptions& options = {});

  /// Queues the contraction on the context's stream.
  void execute(const Context& context, const ContractionOperands& operands, const View& d,
               Workspace workspace = {}) const;

  /// The order in which it takes the operands, and what that costs.
  [[nodiscard]] const PathInfo& path() const;

 private:
  explicit ContractionPlan(std::shared_ptr<const PlannedContraction> planned);

  std::shared_ptr<const PlannedContraction> planned_;
};

/// One-call contractions. Without a context it runs where the first operand lives, on the default stream.
/// @{
GNOMON_API Array einsum(const Expression& expression, std::vector<ConstView> operands);
GNOMON_API Array einsum(const Context& context, const Expression& expression, const ContractionOperands& operands,
                        const ContractionOptions& options = {});
GNOMON_API void einsum(const Context& context, const Expression& expression, const ContractionOperands& operands,
                       const View& d, const ContractionOptions& options = {});
/// @}

}  // namespace gnomon::tensor
