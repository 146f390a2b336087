#pragma once

// d = d_scale * epilog(activation(alpha * (a_scale * a) (b_scale * b) + beta * c_scale * c + bias))
//
// `a` is M x K and `b` is K x N. Leading axes are batches, which broadcast, and a vector is promoted as in NumPy.

#include <gnomon/linalg/algorithm.hpp>
#include <gnomon/linalg/epilog.hpp>
#include <gnomon/linalg/structure.hpp>
#include <gnomon/plan.hpp>
#include <span>

namespace gnomon::linalg {

/// What a GPU may do for speed, where it has a kernel that does. The CPU's arithmetic is always standard.
enum class Arithmetic : std::uint8_t {
  standard,
  /// No tensor cores or other shortcuts, even those that keep the precision.
  pedantic,
  /// These three round float32 operands before they are multiplied.
  tf32,
  bfloat16,
  float16,
  /// float32 from nine products of bfloat16, or float64 from products of integers.
  emulated,
  /// Products of float16 are summed in float16, and alpha and beta rounded to it.
  half_sums,
  /// Sums of FP8 products are not promoted to float32 along the way.
  fast_sums,
};

/// Of each matrix in a result that the plan lays out.
enum class ResultLayout : std::uint8_t { row_major, column_major };

struct MatmulOptions {
  Bias bias = Bias::none;
  Activation activation = Activation::none;
  /// With relu or gelu: also returns what the matching gradient needs.
  bool keep_auxiliary = false;
  /// For gelu: its dtype, and whether to return its largest magnitude too, before auxiliary_scale.
  std::optional<Dtype> auxiliary_dtype{};
  bool auxiliary_amax = false;
  BiasGradient bias_gradient = BiasGradient::none;
  Hook epilog{};
  /// Also returns the largest magnitude in the result, before d_scale.
  bool amax = false;
  /// a_scale and b_scale hold a scale for each block along K: see block_scaling.hpp.
  /// A result of FP8 or FP4 then gets blocks too, along the axis that is contiguous in memory.
  bool block_scaling = false;
  /// By default that of a, b and c by NumPy's promotion; but float32 for FP8 and FP4, and int32 for int8.
  std::optional<Dtype> result_dtype{};
  ResultLayout result_layout = ResultLayout::row_major;
  Arithmetic arithmetic = Arithmetic::standard;
  MatmulPreferences preferences{};
  /// In place of the first that the library offers.
  std::optional<MatmulAlgorithm> algorithm{};
  /// Forces "cblas", "cublaslt", "cublas" (structured factors), "cusparselt" (2:4), "small" or "diagonal".
  std::string provider{};
};

/// What a plan is made from. A scale is one float32, but under block_scaling.
struct MatmulSpecs {
  StructuredSpec a;
  StructuredSpec b;
  std::optional<Spec> c{};
  /// If the options need these two and they are absent: a dense vector of the result's dtype, and what
  /// keep_auxiliary returns.
  std::optional<Spec> bias{};
  std::optional<Spec> auxiliary{};
  std::optional<Spec> a_scale{};
  std::optional<Spec> b_scale{};
  std::optional<Spec> c_scale{};
  std::optional<Spec> d_scale{};
  std::optional<Spec> auxiliary_scale{};
  std::optional<Spec> epilog_data{};
  /// The result, if the caller lays it out.
  std::optional<Spec> d{};
};

struct MatmulOperands {
  StructuredView a;
  StructuredView b;
  /// It broadcasts to the result's shape, and may be the result.
  std::optional<ConstView> c{};
  std::optional<ConstView> bias{};
  std::optional<ConstView> auxiliary{};
  std::optional<ConstView> a_scale{};
  std::optional<ConstView> b_scale{};
  std::optional<ConstView> c_scale{};
  std::optional<ConstView> d_scale{};
  /// Multiplies GELU's auxiliary values as they are written, or as they are read.
  std::optional<ConstView> auxiliary_scale{};
  /// An epilog's expression sees its elements in C order.
  std::optional<ConstView> epilog_data{};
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
  std::optional<Part> auxiliary_amax{};
  std::optional<Part> d_block_scales{};

  /// The parts that `function` makes of these, one by one in this order.
  template <class Other, class Function>
  [[nodiscard]] MatmulParts<Other> map(const Function& function) const {
    const auto of = [&](const std::optional<Part>& part) {
      return part ? std::optional<Other>(function(*part)) : std::nullopt;
    };
    return {function(d), of(auxiliary), of(bias_gradient), of(amax), of(auxiliary_amax), of(d_block_scales)};
  }
};

struct TuningOptions {
  /// Executions that are timed together. Each candidate gets several such turns.
  int iterations = 10;
  /// By default the plan's algorithms().
  std::vector<MatmulAlgorithm> candidates{};
};

struct PlannedProduct;

/// A product that is validated and planned once, and executed many times.
class GNOMON_API MatmulPlan : public BasicPlan {
 public:
  MatmulPlan(const Context& context, const StructuredSpec& a, const StructuredSpec& b,
             const MatmulOptions& options = {});
  MatmulPlan(const Context& context, const MatmulSpecs& specs, const MatmulOptions& options = {});

  /// The specs to allocate the results with.
  [[nodiscard]] const MatmulParts<Spec>& outputs() const;

  /// Queues the product on the context's stream. The operands must be those planned, and no others.
  void execute(const Context& context, const MatmulOperands& operands, const View& d, Workspace workspace = {}) const;
  void execute(const Context& context, const MatmulOperands& operands, const MatmulParts<View>& results,
               Workspace workspace = {}) const;

  /// The one in use.
  [[nodiscard]] const MatmulAlgorithm& algorithm() const;
  /// What the library offers, its favourite first. A provider that has no choice offers one.
  [[nodiscard]] const std::vector<MatmulAlgorithm>& algorithms() const;

  /// Times the candidates on these operands, which it does not change, and returns them with the one now in use first
  /// and the others by speed. The plan changes only to one that beats its own in a second, head-to-head trial.
  /// It waits for the stream, and may change workspace_bytes().
  std::vector<MatmulAlgorithm> autotune(const Context& context, const MatmulOperands& operands,
                                        const TuningOptions& options = {});

 private:
  MatmulPlan(std::shared_ptr<const PlannedProduct> planned, Hook::Callable epilog);
  [[nodiscard]] const PlannedProduct& planned() const;

  std::shared_ptr<const PlannedProduct> planned_;
  Hook::Callable epilog_;
};

/// One-call products. Without a context it runs where `a` lives, on the default stream.
/// @{
GNOMON_API Array matmul(const ConstView& a, const ConstView& b);
GNOMON_API Array matmul(const StructuredView& a, const StructuredView& b);
GNOMON_API Array matmul(const Context& context, const ConstView& a, const ConstView& b);
GNOMON_API Array matmul(const Context& context, const StructuredView& a, const StructuredView& b);
GNOMON_API MatmulParts<Array> matmul(const Context& context, const MatmulOperands& operands,
                                     const MatmulOptions& options = {});
/// @}

/// Products of any sizes and types, one after another. All are planned before the first runs.
GNOMON_API std::vector<MatmulParts<Array>> matmul_each(const Context& context, std::span<const MatmulOperands> products,
                                                       const MatmulOptions& options = {});

}  // namespace gnomon::linalg
