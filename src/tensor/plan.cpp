#include "core/format.hpp"
#include "core/provider.hpp"
#include "tensor/steps.hpp"

namespace gnomon::tensor {

struct PlannedContraction {
  std::shared_ptr<const Schedule> schedule;
  PathInfo path;

  [[nodiscard]] std::size_t footprint() const { return schedule->footprint(); }
};

namespace {

constexpr const char* einsum_name = "einsum";

void check_provider(const std::string& provider, Device device) {
  require_provider(einsum_name, provider, device, {"gemm", "permuted_gemm", "loops", "blocked"},
                   {"gemm", "permuted_gemm", "loops", "direct", "split"});
}

Dtype precision_for(Arithmetic arithmetic, Dtype natural) {
  if (arithmetic > Arithmetic::emulated)
    fail<ValueError>("{}: {} is not the number of an Arithmetic", einsum_name, static_cast<int>(arithmetic));
  if (arithmetic >= Arithmetic::tf32 && arithmetic <= Arithmetic::float16 && natural != Dtype::float32)
    fail<TypeError>("{}: only operands of float32 or less can be rounded, but these are worked out in {}", einsum_name,
                    natural);
  return arithmetic == Arithmetic::float32   ? Dtype::float32
         : arithmetic == Arithmetic::float64 ? Dtype::float64
                                             : natural;
}

std::shared_ptr<const PlannedContraction> plan(const Context& context, const Expression& expression,
                                               const ContractionSpecs& specs, const ContractionOptions& options) {
  CacheKey key = key_of(einsum_name, context, expression, specs);
  const PathOptions& path = options.path;
  key.add(options.arithmetic, options.result_dtype.has_value(), options.result_dtype.value_or(Dtype{}),
          options.result_layout, options.memory_limit.value_or(SIZE_MAX), options.measure, options.provider,
          path.search, path.restarts.has_value(), path.restarts.value_or(0), path.seed, path.given.has_value());
  for (const Dims& step : path.given.value_or(Path{})) key.add(step);

  return cached<PlannedContraction>(key, [&] {
    Problem problem = state_problem(einsum_name, expression, specs, options.result_dtype, options.result_layout);
    problem.precision = precision_for(options.arithmetic, problem.precision);
    check_provider(options.provider, context.device());
    ScheduleBuilder builder(einsum_name, context.device(), context.threads());
    const Outcome outcome = add_contraction(builder, problem, options, context);

    ContractionOptions again = options;
    again.measure = false;
    if (again.provider == "gemm") again.provider.clear();
    const auto replan = [=, planning = builder.planning_context()](std::span<const Spec> given) {
      return plan(planning, expression, realigned(problem, given), again)->schedule;
    };
    const std::string words =
        problem.operands.size() < 3
            ? problem.in_words()
            : text("{}; {:.3g} multiplications, with intermediates of up to {:.0f} elements", problem.in_words(),
                   outcome.path.multiplications, outcome.path.largest_intermediate);
    const char* reason = problem.operands.size() == 1 ? "there is one operand"
                         : !options.provider.empty()  ? "it was asked for"
                         : options.measure            ? "it was measured to be the quickest"
                                                      : "the cost model expects it to be the quickest";
    return std::make_shared<const PlannedContraction>(
        PlannedContraction{builder.finish(words, outcome.provider, reason, replan), outcome.path});
  });
}

}  // namespace

ContractionPlan::ContractionPlan(std::shared_ptr<const PlannedContraction> planned)
    : BasicPlan(planned->schedule), planned_(std::move(planned)) {}

ContractionPlan::ContractionPlan(const Context& context, const Expression& expression, const ContractionSpecs& specs,
                                 const ContractionOptions& options)
    : ContractionPlan(plan(context, expression, specs, options)) {}

void ContractionPlan::execute(const Context& context, const ContractionOperands& operands, const View& d,
                              Workspace workspace) const {
  tensor::execute(schedule(), context, operands, d, {}, workspace);
}

const PathInfo& ContractionPlan::path() const {
  static_cast<void>(schedule());  // It throws for a plan that was moved from.
  return planned_->path;
}

Array einsum(const Expression& expression, std::vector<ConstView> operands) {
  const Context context = Context::on(operands.empty() ? Device::cpu() : operands[0].device());
  return einsum(context, expression, {.operands = std::move(operands)});
}

Array einsum(const Context& context, const Expression& expression, const ContractionOperands& operands,
             const ContractionOptions& options) {
  const ContractionPlan planned(context, expression, operands.specs(), options);
  Array d = empty(context, planned.output());
  planned.execute(context, operands, d);
  return d;
}

void einsum(const Context& context, const Expression& expression, const ContractionOperands& operands, const View& d,
            const ContractionOptions& options) {
  ContractionSpecs specs = operands.specs();
  specs.d = d.spec();
  ContractionPlan(context, expression, specs, options).execute(context, operands, d);
}

}  // namespace gnomon::tensor
