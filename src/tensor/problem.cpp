#include "tensor/problem.hpp"

#include <memory_resource>

#include "core/format.hpp"
#include "core/promotion.hpp"

namespace gnomon::tensor {
namespace {

/// The dtype that the operands and c meet in.
Dtype natural_dtype(const char* operation, const ContractionSpecs& specs, std::optional<Dtype> result) {
  std::vector<Dtype> dtypes;
  for (const Spec& spec : specs.operands) dtypes.push_back(spec.dtype);
  const auto floating = std::ranges::find_if(dtypes, is_floating);
  if (floating == dtypes.end() && !(result && is_floating(*result)))
    fail<TypeError>("{}: operand 0 is {}; an operand or the result must be of a floating-point type", operation,
                    dtypes[0]);
  Dtype natural = floating == dtypes.end() ? Dtype::float32 : *floating;
  if (specs.c) dtypes.push_back(specs.c->dtype);
  for (const Dtype dtype : dtypes) {
    if (dtype == Dtype::float4_e2m1x2)
      fail<TypeError>("{}: an operand is {}, which cannot be converted", operation, dtype);
    natural = promoted(natural, dtype);
  }
  return is_narrow(natural) ? Dtype::float32 : natural;
}

/// The result's axes, from the outermost in memory.
Dims axis_order(const Problem& problem, ResultLayout order) {
  const Indexing& indexing = problem.indexing;
  Dims axes = all_axes(static_cast<int>(indexing.output.size()));
  if (order == ResultLayout::optimized) {
    std::vector<Term> terms;
    std::vector<const Term*> addresses;
    terms.reserve(problem.operands.size());
    for (const Spec& spec : problem.operands)
      addresses.push_back(&terms.emplace_back(Term::of({spec, {}}, indexing.inputs[terms.size()])));
    const std::vector<int> modes =
        natural_order(addresses, indexing.extents, {indexing.output.begin(), indexing.output.end()});
    std::ranges::transform(modes, axes.begin(), [&](int mode) {
      return std::ranges::find(indexing.output, mode) - indexing.output.begin();
    });
  }
  if (order != ResultLayout::row_major) std::ranges::reverse(axes);
  return axes;
}

}  // namespace

std::vector<Dims> Problem::shapes() const {
  std::vector<Dims> all;
  for (const Spec& spec : operands) all.push_back(spec.shape);
  return all;
}

std::string Problem::in_words() const { return text("{}, worked out in {}", expression, precision); }

CacheKey key_of(const char* operation, const Context& context, const Expression& expression,
                const ContractionSpecs& specs) {
  CacheKey key(operation, context.device().is_cpu() ? context.threads() : 0, to_string(expression),
               specs.operands.size());
  const auto add = [&](std::string_view name, const Spec* spec) {
    key.add(spec != nullptr);
    if (spec == nullptr) return;
    require_on(context.device(), operation, name, *spec);
    key.add(canonical(*spec));
  };
  for (std::size_t i = 0; i < specs.operands.size(); ++i) add("operand " + std::to_string(i), &specs.operands[i]);
  add("c", specs.c ? &*specs.c : nullptr);
  add("d", specs.d ? &*specs.d : nullptr);
  return key;
}

Problem state_problem(const char* operation, const Expression& expression, const ContractionSpecs& specs,
                      std::optional<Dtype> result_dtype, ResultLayout order) {
  Problem problem{operation, to_string(expression), {}, {}, {}, {}, Dtype::float32};
  for (const Spec& spec : specs.operands) problem.operands.push_back(canonical(spec));
  problem.indexing = index_operands(operation, expression, problem.shapes());
  const Dims shape = problem.indexing.output_shape();

  if (!result_dtype && specs.d) result_dtype = specs.d->dtype;
  const Dtype natural = natural_dtype(operation, specs, result_dtype);
  const Dtype result = result_dtype.value_or(natural);
  if (!is_floating(result) || result == Dtype::float4_e2m1x2 || (is_complex(natural) && !is_complex(result)))
    fail<TypeError>("{}: the result cannot be {}: the operands make {} values", operation, result, natural);
  problem.precision = real_dtype(accumulator_for(promoted(natural, result)));

  if (specs.c) {
    problem.c = canonical(*specs.c);
    static_cast<void>(broadcast_spec(operation, "c", *problem.c, shape));
  }
  if (specs.d) {
    if (specs.d->shape != shape)
      fail<ValueError>("{}: the output has shape {}, but the result has shape {}", operation, specs.d->shape, shape);
    if (specs.d->dtype != result)
      fail<TypeError>("{}: the output is {}, but result_dtype is {}", operation, specs.d->dtype, result);
    require_writable(operation, "the output", *specs.d);
  }
  problem.d = canonical(specs.d ? *specs.d
                                : Spec::ordered(result, shape, axis_order(problem, order), specs.operands[0].device));
  return problem;
}

ContractionSpecs realigned(const Problem& problem, std::span<const Spec> specs) {
  const std::size_t count = problem.operands.size();
  return {{specs.begin(), specs.begin() + static_cast<std::ptrdiff_t>(count)},
          problem.c ? std::optional(specs[count]) : std::nullopt,
          specs.back()};
}

ContractionSpecs ContractionOperands::specs() const {
  ContractionSpecs all{.operands = {}, .c = c ? std::optional(c->spec()) : std::nullopt};
  for (const ConstView& operand : operands) all.operands.push_back(operand.spec());
  return all;
}

void execute(const Schedule& schedule, const Context& context, const ContractionOperands& operands, const View& d,
             const OperandScales& scales, Workspace workspace) {
  const char* operation = schedule.operation;
  if (operands.c.has_value() != operands.beta.has_value())
    fail<ValueError>("{}: c and beta must come together", operation);
  const bool adds = schedule.operands.end()[-2].name == "c";
  if (adds != operands.c.has_value())
    fail<ValueError>("{}: c is {}", operation, adds ? "missing" : "given, but the plan has none");
  if (const std::size_t planned = schedule.operands.size() - (adds ? 2 : 1); operands.operands.size() != planned)
    fail<ValueError>("{}: the plan is for {} operands, not {}", operation, planned, operands.operands.size());

  const Coefficients coefficients{operands.alpha, operands.beta.value_or(0), scales};
  for (const auto& [name, value] : {std::pair{"alpha", coefficients.alpha},
                                    {"beta", coefficients.beta},
                                    {"a scale", scales.first},
                                    {"a scale", scales.second},
                                    {"a scale", scales.third}}) {
    if (value.imag() != 0 && !is_complex(d.dtype()))
      fail<TypeError>("{}: {} is {}{:+}i, which does not suit a result of {}", operation, name, value.real(),
                      value.imag(), d.dtype());
  }
  std::array<std::byte, usual_operands * sizeof(void*)> room;
  std::pmr::monotonic_buffer_resource arena(room.data(), room.size());
  std::pmr::vector<const ConstView*> views(&arena);
  views.reserve(schedule.operands.size());
  for (const ConstView& operand : operands.operands) views.push_back(&operand);
  if (adds) views.push_back(&*operands.c);
  views.push_back(&d);
  schedule.execute(context, views, workspace, &coefficients);
}

}  // namespace gnomon::tensor
