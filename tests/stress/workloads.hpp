#pragma once

// One small job for each family, with its right answer, for the tests that treat all families alike.

#include <functional>

#include "support/values.hpp"

namespace gnomon::test {

struct Workload {
  /// Owns a plan and its constant operands, and runs it on the context that it was planned on.
  using Execute = std::function<void(const ConstView& x, const View& y)>;

  std::string name;
  /// Both are square matrices, in C order.
  std::int64_t order;
  std::vector<Number> input;
  std::vector<Number> expected;
  std::function<Execute(const Context& context, const Spec& x, const Spec& y)> plan;
  Dtype result_dtype = Dtype::float64;

  /// The input, and a result of zeros. Both have gaps, so that most plans need workspace.
  [[nodiscard]] Array x(const Context& context) const;
  [[nodiscard]] Array y(const Context& context) const;

  [[nodiscard]] ::testing::AssertionResult is_right(const std::vector<Number>& result) const;
  /// Plans, executes and frees, and returns the result.
  [[nodiscard]] std::vector<Number> cycle(const Context& context) const;
};

/// For matrices of order `n`. On the CPU, the FFT has a second row for our own provider, and the sparse solver one for
/// each that is installed.
std::vector<Workload> workloads(Device device, std::int64_t n);

inline std::vector<Number> values_of(const Context& context, const ConstView& array) {
  return elements_of<Number>(context, array);
}

}  // namespace gnomon::test
