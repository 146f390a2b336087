#include "support/matmul_reference.hpp"

#include <numbers>

#include "support/values.hpp"

namespace gnomon::linalg::test {
namespace {

using gnomon::test::Number;
using gnomon::test::values_of;

/// A value, and the sum of the magnitudes that went into it.
struct Sum {
  Number value;
  double size = 0;
  void add(Number term) {
    value += term;
    size += std::abs(term);
  }
};

double roundoff(Dtype dtype) {
  using enum Dtype;
  switch (real_dtype(dtype)) {
    case float8_e5m2: return 0x1p-3;
    case float8_e4m3: return 0x1p-4;
    case bfloat16: return 0x1p-8;
    case float16: return 0x1p-11;
    case float32: return 0x1p-24;
    case float64: return 0x1p-53;
    default: return 0;
  }
}

/// Half the spacing of the subnormal numbers.
double least_error(Dtype dtype) {
  return dtype == Dtype::float8_e4m3 ? 0x1p-10 : size_of(real_dtype(dtype)) <= 2 ? 0x1p-17 : 0;
}

double gelu(double x) { return x / 2 * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x))); }

double gelu_derivative(double x) {
  const double scale = std::sqrt(2 / std::numbers::pi);
  const double tanh = std::tanh(scale * (x + 0.044715 * x * x * x));
  return (1 + tanh) / 2 + x / 2 * (1 - tanh * tanh) * scale * (1 + 3 * 0.044715 * x * x);
}

class Checker {
 public:
  Checker(const Context& context, const MatmulOperands& operands, const MatmulOptions& options,
          const MatmulParts<View>& results)
      : context_(context), operands_(operands), options_(options), results_(results) {
    const Dtype result = results.d.dtype();
    const bool is_double = real_dtype(result) == Dtype::float64;
    step_error_ = result == Dtype::int32 ? 0 : static_cast<double>(k_ + 16) * (is_double ? 0x1p-52 : 0x1p-23);
    if (context.device().is_cpu()) return;
    // Hopper sums FP8 products in 14 bits before it promotes them.
    if (size_of(operands.a.array.dtype()) == 1 && is_floating(operands.a.array.dtype())) step_error_ += 0x1p-11;
    if (options.arithmetic == Arithmetic::tf32) step_error_ += 0x1p-9;
    const bool has_gelu = options.activation == Activation::gelu || options.activation == Activation::gelu_gradient;
    if (has_gelu && size_of(result) <= 2) step_error_ += 2 * std::min(roundoff(result), 0x1p-8);
  }

  void run() {
    std::vector<Sum> sums(gradient_.size());
    Sum auxiliary_amax;
    double amax = 0;
    double largest_size = 0;
    for (std::int64_t index = 0; index < std::ssize(d_); ++index) {
      const std::int64_t member = index / (m_ * n_);
      const std::int64_t i = index / n_ % m_;
      const std::int64_t j = index % n_;
      Sum element = before_activation(member, i, j);
      auxiliary_amax = {std::max(auxiliary_amax.value.real(), std::abs(element.value)),
                        std::max(auxiliary_amax.size, element.size)};
      activate(element, member, i, j);
      if (options_.epilog) {
        element = {element.value / 2.0, element.size / 2};
        element.add(static_cast<double>(i - 2 * j + 3 * member) / 256);
      }
      amax = std::max(amax, std::abs(element.value));
      largest_size = std::max(largest_size, element.size);
      ASSERT_TRUE(is_near(d_[index], {element.value * d_scale_, element.size * d_scale_}, results_.d.dtype()))
          << "d at " << member << ", " << i << ", " << j;
      const bool by_row = options_.bias_gradient == BiasGradient::result_rows;
      if (!by_row && options_.bias_gradient != BiasGradient::result_columns) continue;
      Sum& sum = sums[by_row ? member * m_ + i : member * n_ + j];
      sum.value += element.value;
      sum.size += element.size;
    }
    check_gradient(sums);
    if (results_.auxiliary_amax) {
      EXPECT_TRUE(is_near(values_of(context_, *results_.auxiliary_amax, {})[0], auxiliary_amax, Dtype::float32))
          << "auxiliary_amax";
    }
    if (results_.amax) {
      EXPECT_TRUE(is_near(values_of(context_, *results_.amax, {})[0], {amax, largest_size}, Dtype::float32)) << "amax";
    }
  }

 private:
  [[nodiscard]] Dims batched(std::int64_t rows, std::int64_t columns) const {
    Dims shape(results_.d.shape().begin(), results_.d.shape().end() - 2);
    shape.push_back(rows);
    shape.push_back(columns);
    return shape;
  }
  [[nodiscard]] double scale(const std::optional<ConstView>& view) const {
    return view ? values_of(context_, *view, view->shape())[0].real() : 1;
  }
  template <class AnyView>
  [[nodiscard]] std::vector<Number> all_of(const std::optional<AnyView>& view) const {
    return view ? values_of(context_, *view, view->shape()) : std::vector<Number>{};
  }

  [[nodiscard]] std::vector<Number> repeated_bias() const {
    if (!operands_.bias) return {};
    const bool is_column = operands_.bias->spec().rank() == 1 && options_.bias == Bias::per_row;
    return values_of(context_, is_column ? operands_.bias->broadcast({1, m_}).permuted({1, 0}) : *operands_.bias,
                     batched(m_, n_));
  }

  [[nodiscard]] Sum before_activation(std::int64_t member, std::int64_t i, std::int64_t j) const {
    Sum sum;
    for (std::int64_t l = 0; l < k_; ++l)
      sum.add(alpha_ * a_[(member * m_ + i) * k_ + l] * b_[(member * k_ + l) * n_ + j]);
    const std::int64_t index = (member * m_ + i) * n_ + j;
    if (operands_.c) sum.add(beta_ * c_[index]);
    if (operands_.bias) sum.add(bias_[index]);
    return sum;
  }

  void activate(Sum& element, std::int64_t member, std::int64_t i, std::int64_t j) const {
    const bool mask = options_.activation == Activation::relu || options_.activation == Activation::relu_gradient;
    const std::int64_t rows = mask ? (m_ + 127) / 128 * 16 : (m_ + 7) / 8 * 8;
    const double stored = auxiliary_.empty() ? 0 : auxiliary_[(member * rows + (mask ? i / 8 : i)) * n_ + j].real();
    const bool bit = mask && (static_cast<int>(stored) >> i % 8 & 1) != 0;
    const double x = element.value.real();
    if (results_.auxiliary && mask && std::abs(x) > step_error_ * element.size) {
      ASSERT_EQ(bit, x > 0) << "mask at " << i << ", " << j;
    }
    if (results_.auxiliary && !mask) {
      ASSERT_TRUE(is_near(stored, {element.value * auxiliary_scale_, element.size * auxiliary_scale_},
                          results_.auxiliary->dtype()))
          << "auxiliary at " << i << ", " << j;
    }
    if (options_.activation == Activation::relu) element.value = std::max(x, 0.0);
    if (options_.activation == Activation::gelu) element.value = gelu(x);
    if (options_.activation == Activation::relu_gradient) element.value = bit ? x : 0;
    if (options_.activation == Activation::gelu_gradient)
      element.value = x * gelu_derivative(stored * auxiliary_scale_);
  }

  void check_gradient(std::vector<Sum>& sums) const {
    for (std::int64_t index = 0; index < std::ssize(sums); ++index) {
      for (std::int64_t l = 0; l < k_; ++l) {
        if (options_.bias_gradient == BiasGradient::a_rows) sums[index].add(a_[index * k_ + l]);
        if (options_.bias_gradient == BiasGradient::b_columns)
          sums[index].add(b_[(index / n_ * k_ + l) * n_ + index % n_]);
      }
      sums[index].size *= 1 + static_cast<double>(std::max(m_, n_)) / static_cast<double>(k_ + 16);
      ASSERT_TRUE(is_near(gradient_[index], sums[index], results_.bias_gradient->dtype()))
          << "bias gradient at " << index;
    }
  }

  [[nodiscard]] ::testing::AssertionResult is_near(Number result, const Sum& exact, Dtype dtype) const {
    const double bound = step_error_ * exact.size + roundoff(dtype) * std::abs(exact.value) + 2 * least_error(dtype);
    if (std::abs(result - exact.value) <= bound) return ::testing::AssertionSuccess();
    return ::testing::AssertionFailure() << result << " is not within " << bound << " of " << exact.value;
  }

  const Context& context_;
  const MatmulOperands& operands_;
  const MatmulOptions& options_;
  const MatmulParts<View>& results_;
  std::int64_t m_ = results_.d.shape().end()[-2];
  std::int64_t n_ = results_.d.shape().back();
  std::int64_t k_ = operands_.a.array.shape().back();
  Number alpha_ = operands_.alpha * scale(operands_.a_scale) * scale(operands_.b_scale);
  Number beta_ = operands_.beta.value_or(0) * scale(operands_.c_scale);
  double auxiliary_scale_ = scale(operands_.auxiliary_scale);
  double d_scale_ = scale(operands_.d_scale);
  std::vector<Number> a_ = values_of(context_, operands_.a.array, batched(m_, k_));
  std::vector<Number> b_ = values_of(context_, operands_.b.array, batched(k_, n_));
  std::vector<Number> c_ = operands_.c ? values_of(context_, *operands_.c, batched(m_, n_)) : std::vector<Number>{};
  std::vector<Number> bias_ = repeated_bias();
  std::vector<Number> d_ = values_of(context_, results_.d, batched(m_, n_));
  std::vector<Number> auxiliary_ = results_.auxiliary ? all_of(results_.auxiliary) : all_of(operands_.auxiliary);
  std::vector<Number> gradient_ = all_of(results_.bias_gradient);
  double step_error_ = 0;
};

}  // namespace

Hook known_epilog(Device device, Dtype accumulator) {
  if (device.is_cuda())
    return Hook::expression("x * Real(0.5) + gnomon::kernels::convert<T>((row - 2 * column + 3 * batch) / 256.0)");
  const auto in = []<class Real, class T>(Real /*part*/, T /*type*/) {
    return Hook::callable<T>(
        [](T x, Position at) { return x / Real{2} + static_cast<Real>(at.row - 2 * at.column + 3 * at.batch) / 256; });
  };
  return accumulator == Dtype::float32   ? in(0.0F, 0.0F)
         : accumulator == Dtype::float64 ? in(0.0, 0.0)
                                         : in(0.0F, std::complex<float>());
}

void expect_right_results(const Context& context, const MatmulOperands& operands, const MatmulOptions& options,
                          const MatmulParts<View>& results) {
  Checker(context, operands, options, results).run();
}

}  // namespace gnomon::linalg::test
