#pragma once

// d = alpha * reduction(combination of each scale * unary(operand)) + beta * c
//
// The expression says how the operands' axes meet. So one operation permutes, scales, converts, combines and reduces.

#include <gnomon/tensor/contraction.hpp>
#include <gnomon/tensor/operators.cuh>

namespace gnomon::tensor {

struct ElementwiseOptions {
  /// Give one for each operand.
  std::array<Unary, 3> unary{Unary::identity, Unary::identity, Unary::identity};
  /// Of the first two operands, and of that with the third.
  std::array<Binary, 2> combine{Binary::add, Binary::add};
  /// Over the indices that the result lacks. Without it there may be none.
  std::optional<Binary> reduce{};
  /// By default that of the operands and c, by NumPy's promotion.
  std::optional<Dtype> result_dtype{};
};

/// Of the operands. One whose scale is zero counts as zero, whatever it holds.
struct OperandScales {
  std::complex<double> first = 1;
  std::complex<double> second = 1;
  std::complex<double> third = 1;
};

/// An operation on one to three operands that is validated and planned once, and executed many times.
class GNOMON_API ElementwisePlan : public BasicPlan {
 public:
  ElementwisePlan(const Context& context, const Expression& expression, const ContractionSpecs& specs,
                  const ElementwiseOptions& options = {});

  /// Queues the work on the context's stream.
  void execute(const Context& context, const ContractionOperands& operands, const View& d,
               const OperandScales& scales = {}, Workspace workspace = {}) const;
};

/// The one-call form.
GNOMON_API Array elementwise(const Context& context, const Expression& expression, const ContractionOperands& operands,
                             const ElementwiseOptions& options = {}, const OperandScales& scales = {});

/// The sum, product, largest or least of unary(x) over the indices that the result lacks, as in "ijk->ki".
GNOMON_API Array reduce(const Context& context, const Expression& expression, const ConstView& x,
                        Binary reduction = Binary::add, Unary unary = Unary::identity);

/// alpha * numpy.transpose(x, axes), in C order and of `dtype`.
GNOMON_API Array permute(const Context& context, const ConstView& x, const Dims& axes, std::complex<double> alpha,
                         std::optional<Dtype> dtype = {});
/// The same, written to an array of any strides and dtype.
GNOMON_API void permute(const Context& context, const ConstView& x, const Dims& axes, const View& d,
                        std::complex<double> alpha = 1);

}  // namespace gnomon::tensor
