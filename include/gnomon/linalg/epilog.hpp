#pragma once

// What may follow a product.

#include <functional>
#include <gnomon/core.hpp>
#include <optional>

namespace gnomon::linalg {

/// One value for each row of the result, of shape (M) or (..., M, 1); or for each column, (N) or (..., 1, N).
enum class Bias : std::uint8_t { none, per_row, per_column };

/// GELU is the tanh approximation. A gradient multiplies by the derivative at the values that `auxiliary` recorded.
enum class Activation : std::uint8_t { none, relu, gelu, relu_gradient, gelu_gradient };

/// A sum that comes with the product: along each row or column of the result, each row of `a`, or each column of `b`.
enum class BiasGradient : std::uint8_t { none, result_rows, result_columns, a_rows, b_columns };

/// Of an element of the result. The members of a batch are counted in C order.
struct Position {
  std::int64_t batch = 0;
  std::int64_t row = 0;
  std::int64_t column = 0;
};

/// Your own code, which each element passes through after the activation.
/// It sees the type that products are summed in: float32, float64, complex64 or complex128.
struct Hook {
  enum class Form : std::uint8_t { none, expression, callable };
  /// Rewrites a contiguous vector of values, whose positions begin at `first` and are `step` apart.
  using Callable = std::function<void(const View& values, Position first, Position step)>;

  /// For a GPU: a C++ expression in `x`, `batch`, `row`, `column` and `data`, such as "x * data[column]".
  /// `data` points to the elements of the operand `epilog_data`, if there is one.
  static Hook expression(std::string text) { return {.form = Form::expression, .code = std::move(text)}; }

  /// For the CPU: `T function(T x, Position position)`, which several threads may call at once.
  template <class T, class Function>
  static Hook callable(Function function) {
    auto run = [function = std::move(function)](const View& values, Position first, Position step) {
      T* const x = values.data<T>();
      for (std::int64_t i = 0, count = values.size(); i < count; ++i) {
        x[i] = function(
            x[i], Position{first.batch + i * step.batch, first.row + i * step.row, first.column + i * step.column});
      }
    };
    return {.form = Form::callable, .call = std::move(run), .dtype = dtype_of<T>()};
  }

  explicit operator bool() const { return form != Form::none; }

  Form form = Form::none;
  std::string code{};
  Callable call{};
  /// What a callable takes, unless it takes any.
  std::optional<Dtype> dtype{};
};

}  // namespace gnomon::linalg
