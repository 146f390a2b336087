#pragma once

// d = d_scale * activation(alpha * (a_scale * a) (b_scale * b) + beta * c_scale * c + bias)
//
// `a` is M x K and `b` is K x N. Leading axes are batches, which broadcast, and a vector is promoted as in NumPy.

#include <gnomon/plan.hpp>
#include <optional>

namespace gnomon::linalg {

/// One value for each row of the result, of shape (M) or (..., M, 1); or for each column, (N) or (..., 1, N).
enum class Bias : std::uint8_t { none, per_row, per_column };

/// GELU is the tanh approximation. A gradient multiplies by the derivative at the values that `auxiliary` recorded.
enum class Activation : std::uint8_t { none, relu, gelu, relu_gradient, gelu_gradient };

/// A sum that comes with the product: along each row or column of the result, each row of `a`, or each column of `b`.
enum class BiasGradient : std::uint8_t { none, result_rows, result_columns, a_rows, b_columns };

/// What a GPU may round float32 operands to before it multiplies them. The CPU never does.
enum class Rounding : std::uint8_t { none, tf32, bfloat16, float16 };

struct MatmulOptions {
  Bias bias = Bias::none;
  Activation activation = Activation::none;
  /// With relu or gelu: also returns what the matching gradient needs.
  bool keep_auxiliary = false;
  BiasGradient bias_gradient = BiasGradient::none;
  /// Also returns the largest magnitude in the result, before d_scale.
  bool amax = false;
  /// By default that of a, b and c by NumPy's promotion; but float32 for FP8 and FP4, and int32 for int8.
  std::optional<Dtype> result_dtype{};
  /// Of a result that the plan lays out.
  bool column_major_result = false;
  Rounding rounding = Rounding::none;
  /// Forces "cblas" on the CPU or "cublaslt" on the GPU.
  std::string provider{};
};

/// What a plan is made from. A scale is one float32.
struct MatmulSpecs {
  Spec a;
  Spec b;
  std::optional<Spec> c{};
  /// If the options need these two and they are absent: a dense vector of the result's dtype, and what
  /// keep_auxiliary returns.
  std::optional<Spec> bias{};
  std::optional<Spec> auxiliary{};
  std::optional<Spec> a_scale{};
  std::optional<Spec> b_scale{};
  std::optional<Spec> c_scale{};
  std::optional<Spec> d_scale{};
  /// The result, if the caller lays it out.
  std::optional<Spec> d{};
};

struct MatmulOperands {
  ConstView a;
  ConstView b;
  /// It broadcasts to the result's shape, and may be the result.
  std::optional<ConstView> c{};
  std::optional<ConstView> bias{};
  std::optional<ConstView> auxiliary{};
  std::optional<ConstView> a_scale{};
  std::optional<ConstView> b_scale{};
  std::optional<ConstView> c_scale{};
  std::optional<ConstView> d_scale{};
  std::complex<double> alpha = 1;
  /// Must come with `c`. When it is zero, `c` is not read.
  std::optional<std::complex<double>> beta{};

  [[nodiscard]] GNOMON_API MatmulSpecs specs() const;
};

/// A result and, where the options ask for them, its companions.
template <class Part>
struct MatmulParts {
  Part d;
  std::optional<Part> auxiliary{};
  std::optional<Part> bias_gradient{};
  std::optional<Part> amax{};
};

/// A product that is validated and planned once, and executed many times.
class GNOMON_API MatmulPlan : public BasicPlan {
 public:
  MatmulPlan(const Context& context, const Spec& a, const Spec& b, const MatmulOptions& options = {});
  MatmulPlan(const Context& context, const MatmulSpecs& specs, const MatmulOptions& options = {});

  /// The specs to allocate the results with.
  [[nodiscard]] MatmulParts<Spec> outputs() const;

  /// Queues the product on the context's stream. The operands must be those planned, and no others.
  void execute(const Context& context, const MatmulOperands& operands, const View& d, Workspace workspace = {}) const;
  void execute(const Context& context, const MatmulOperands& operands, const MatmulParts<View>& results,
               Workspace workspace = {}) const;
};

/// One-call products. Without a context it runs where `a` lives, on the default stream.
/// @{
GNOMON_API Array matmul(const ConstView& a, const ConstView& b);
GNOMON_API MatmulParts<Array> matmul(const Context& context, const MatmulOperands& operands,
                                     const MatmulOptions& options = {});
/// @}

}  // namespace gnomon::linalg
