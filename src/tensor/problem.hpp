#pragma once

// An expression bound to its operands.

#include "core/cache.hpp"
#include "tensor/path/network.hpp"
#include "tensor/work.hpp"

namespace gnomon::tensor {

/// Labels as modes, which are numbered from zero.
struct Indexing {
  Dims extents;
  /// The mode of each axis of each operand. One of extent 1 may be repeated to its mode's.
  std::vector<Dims> inputs;
  Dims output;

  [[nodiscard]] Dims output_shape() const;
};

/// Throws ValueError, naming the index and the operands, unless the shapes suit the expression.
Indexing index_operands(const char* operation, const Expression& expression, std::span<const Dims> shapes);

/// Without the axes of one element.
Network network_of(const Indexing& indexing, std::span<const Dims> shapes);

/// An array with a stride for each of its modes.
struct Term {
  Stored stored;
  std::vector<std::pair<int, std::int64_t>> strides{};

  /// A diagonal's strides add up.
  static Term of(const Region& region, const Dims& modes);
};

/// The modes of `kept` from the innermost, in an order that is quick to write for a contraction of these terms.
std::vector<int> natural_order(std::vector<const Term*> terms, const Dims& extents, const std::vector<int>& kept);

/// The loops over the modes of these terms, which come in the order of their slots. A term may be null.
Work work_over(Device device, const Dims& extents, Dtype precision, std::initializer_list<const Term*> terms);

struct Problem {
  const char* operation;
  std::string expression;
  Indexing indexing;
  std::vector<Spec> operands;
  std::optional<Spec> c;
  Spec d;
  /// float32 or float64.
  Dtype precision;

  [[nodiscard]] std::vector<Dims> shapes() const;
  [[nodiscard]] std::string in_words() const;
};

Problem state_problem(const char* operation, const Expression& expression, const ContractionSpecs& specs,
                      std::optional<Dtype> result_dtype, ResultLayout order);

/// Checks that the specs are valid and on the device, and states them and the expression for the plan cache.
CacheKey key_of(const char* operation, const Context& context, const Expression& expression,
                const ContractionSpecs& specs);

/// The problem's arrays, declared to a schedule.
struct Terms {
  std::vector<Term> inputs;
  std::optional<Term> c;
  Term d;

  static Terms declare(ScheduleBuilder& builder, const Problem& problem);
  [[nodiscard]] const Term* addend() const { return c ? &*c : nullptr; }
};

/// The same operands, as they are now aligned.
ContractionSpecs realigned(const Problem& problem, std::span<const Spec> specs);

/// Checks the coefficients and the number of operands, and executes a schedule of this family.
void execute(const Schedule& schedule, const Context& context, const ContractionOperands& operands, const View& d,
             const OperandScales& scales, Workspace workspace);

}  // namespace gnomon::tensor
