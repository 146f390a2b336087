#include <gnomon/layout.hpp>

#include "core/format.hpp"
#include "plan/one_call.hpp"
#include "tensor/fold.hpp"
#include "tensor/problem.hpp"

namespace gnomon::tensor {
namespace {

bool is_ordering(Binary binary) { return binary == Binary::max || binary == Binary::min; }

void check_binary(const Problem& problem, Binary binary) {
  if (binary != Binary::add && binary != Binary::multiply && !is_ordering(binary))
    fail<ValueError>("{}: {} is not the number of a binary operator", problem.operation, static_cast<int>(binary));
  if (is_ordering(binary) && is_complex(problem.d.dtype))
    fail<TypeError>("{}: max and min are for real numbers, but the result is {}", problem.operation, problem.d.dtype);
}

void check_unary(const Problem& problem, std::size_t operand, Unary unary) {
  const bool is_known = unary == Unary::identity || unary == Unary::sqrt ||
                        (unary >= Unary::relu && unary <= Unary::tanh) ||
                        (unary >= Unary::exp && unary <= Unary::soft_sign);
  if (!is_known)
    fail<ValueError>("{}: {} is not the number of a unary operator", problem.operation, static_cast<int>(unary));
  const Dtype dtype = problem.operands[operand].dtype;
  if (is_complex(dtype) && unary != Unary::identity && unary != Unary::conjugate && unary != Unary::negate)
    fail<TypeError>("{}: operand {} is {}, which can only be conjugated or negated", problem.operation, operand, dtype);
}

void check(const Problem& problem, const Expression& expression, const ElementwiseOptions& options) {
  const std::size_t count = problem.operands.size();
  if (count > 3) fail<ValueError>("{}: there are {} operands; expected one to three", problem.operation, count);
  for (std::size_t operand = 0; operand < count; ++operand) {
    check_unary(problem, operand, options.unary.at(operand));
    if (operand > 0) check_binary(problem, options.combine.at(operand - 1));
  }
  if (options.reduce) check_binary(problem, *options.reduce);
  const Indexing& indexing = problem.indexing;
  for (std::int64_t mode = 0; mode < std::ssize(indexing.extents); ++mode) {
    if (indexing.output.contains(mode)) continue;
    if (!options.reduce) {
      fail<ValueError>(
          "{}: the output of '{}' lacks an index of the operands; list them all after '->', or ask for a reduction",
          problem.operation, to_string(expression));
    }
    if (is_ordering(*options.reduce) && indexing.extents[mode] == 0)
      fail<ValueError>("{}: '{}' asks for the largest or least of no elements", problem.operation,
                       to_string(expression));
  }
}

std::shared_ptr<const Schedule> plan(const Context& context, const Expression& expression,
                                     const ContractionSpecs& specs, const ElementwiseOptions& options) {
  const char* operation = options.reduce && specs.operands.size() == 1 ? "reduce" : "elementwise";
  CacheKey key = key_of(operation, context, expression, specs);
  key.add(options.unary[0], options.unary[1], options.unary[2], options.combine[0], options.combine[1],
          options.reduce.has_value(), options.reduce.value_or(Binary::add), options.result_dtype.has_value(),
          options.result_dtype.value_or(Dtype{}));
  return cached<Schedule>(key, [&] {
    const Problem problem = state_problem(operation, expression, specs, options.result_dtype, ResultLayout::row_major);
    check(problem, expression, options);
    ScheduleBuilder builder(operation, context.device(), context.threads());
    const Terms terms = Terms::declare(builder, problem);
    const auto input = [&](std::size_t i) { return i < terms.inputs.size() ? &terms.inputs[i] : nullptr; };
    if (problem.d.size() > 0) {
      Work work = work_over(context.device(), problem.indexing.extents, problem.precision,
                            {&terms.d, terms.addend(), input(0), input(1), input(2)});
      work.formula = {options.unary, options.combine, options.reduce.value_or(Binary::add), true};
      work.is_last = true;
      for (std::size_t i = 0; i < terms.inputs.size(); ++i) {
        // Each element is read before it is written, and by the same thread.
        if (terms.inputs[i].strides == terms.d.strides && work.steps(sums) == 1)
          builder.allow_as_output({problem.operands[i], terms.inputs[i].stored.place});
      }
      add_fold(builder, work, SIZE_MAX);
    }
    const auto replan = [=, planning = builder.planning_context()](std::span<const Spec> given) {
      return plan(planning, expression, realigned(problem, given), options);
    };
    return builder.finish(problem.in_words(), "loops", "there is no other", replan);
  });
}

}  // namespace

ElementwisePlan::ElementwisePlan(const Context& context, const Expression& expression, const ContractionSpecs& specs,
                                 const ElementwiseOptions& options)
    : BasicPlan(plan(context, expression, specs, options)) {}

void ElementwisePlan::execute(const Context& context, const ContractionOperands& operands, const View& d,
                              const OperandScales& scales, Workspace workspace) const {
  tensor::execute(schedule(), context, operands, d, scales, workspace);
}

Array elementwise(const Context& context, const Expression& expression, const ContractionOperands& operands,
                  const ElementwiseOptions& options, const OperandScales& scales) {
  const ElementwisePlan planned(context, expression, operands.specs(), options);
  Array d = empty(context, planned.output());
  planned.execute(context, operands, d, scales);
  return d;
}

Array reduce(const Context& context, const Expression& expression, const ConstView& x, Binary reduction, Unary unary) {
  return elementwise(context, expression, {.operands = {x}},
                     {.unary = {unary, Unary::identity, Unary::identity}, .reduce = reduction});
}

void permute(const Context& context, const ConstView& x, const Dims& axes, const View& d, std::complex<double> alpha) {
  const ConstView source = x.permuted(axes);
  if (d.shape() != source.shape())
    fail<ValueError>("permute: the output has shape {}, but the result has shape {}", d.shape(), source.shape());
  if (alpha == 1.0) return copy(context, source, d);
  if (!is_floating(d.dtype()) || (!is_complex(d.dtype()) && (is_complex(x.dtype()) || alpha.imag() != 0)) ||
      d.dtype() == Dtype::float4_e2m1x2 || x.dtype() == Dtype::float4_e2m1x2)
    fail<TypeError>("permute: {}{:+}i times {} cannot be {}", alpha.real(), alpha.imag(), x.dtype(), d.dtype());
  const auto one_pass = [&](ScheduleBuilder& builder, std::span<const Region> regions) {
    builder.copy("permute", regions[0], regions[1], alpha.real());
  };
  if (alpha.imag() == 0)
    return run_in_one_call(context, "permute", CacheKey("permute", alpha.real()), {{"x", source}}, {{"d", d}},
                           one_pass);
  einsum(context, "...", {.operands = {source}, .alpha = alpha}, d);
}

Array permute(const Context& context, const ConstView& x, const Dims& axes, std::complex<double> alpha,
              std::optional<Dtype> dtype) {
  Array d = empty(context, dtype.value_or(x.dtype()), x.spec().permuted(axes).shape);
  permute(context, x, axes, d, alpha);
  return d;
}

}  // namespace gnomon::tensor
