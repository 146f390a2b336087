#include "core/format.hpp"
#include "sparse/operands.hpp"

namespace gnomon::sparse {

/// It serves every structure of the same sizes.
struct Compiled {
  std::shared_ptr<const Schedule> schedule;
  Prepare prepare;

  [[nodiscard]] std::size_t footprint() const { return schedule->footprint(); }
};

struct PlannedProduct {
  std::shared_ptr<const Compiled> compiled;
  MatmulOptions options;
  Dtype compute;
};

namespace {

struct Choice {
  const char* provider;
  std::string reason;
  Prepare prepare{};
};

Choice add_gpu_product(ScheduleBuilder& builder, const Problem& problem, const Operands& operands,
                       const Structure* structure) {
  const std::string& asked = problem.options.provider;
  const Generated generated = generate(problem, operands);
  const std::string obstacle = structure == nullptr   ? "an operand is worse aligned than planned"
                               : asked == "generated" ? "it was asked for"
                                                      : cusparse_obstacle(problem, operands);
  if (asked == "cusparse" && structure != nullptr && !obstacle.empty())
    fail<ValueError>("matmul: cuSPARSE cannot take this product: {}", obstacle);
  if (obstacle.empty()) {
    return {"cusparse", asked.empty() ? "it is the fastest for this format" : "it was asked for",
            add_cusparse_product(builder, problem, operands, *structure)};
  }
  add_generated_product(builder, problem, operands, generated);
  return {"generated", obstacle};
}

/// cuSPARSE asks for addresses when it plans, so it is left out if there is no `structure`.
std::shared_ptr<const Compiled> build(const Problem& problem, const Structure* structure) {
  ScheduleBuilder builder("matmul", problem.c.device, problem.threads);
  Choice choice{builder.device().is_cpu() ? "loops" : "generated", "it is the one for this device"};
  with_staged_operands(builder, problem, [&](const Operands& operands) {
    if (builder.device().is_cpu()) {
      add_cpu_product(builder, problem, operands);
    } else {
      choice = add_gpu_product(builder, problem, operands, structure);
    }
  });
  const auto replan = [problem](std::span<const Spec> specs) {
    Problem realigned = problem;
    realigned.values = canonical(specs[0]);
    realigned.b = canonical(specs[1]);
    realigned.c = canonical(specs[2]);
    CacheKey key = realigned.key();
    key.add("realigned");
    return cached<Compiled>(key, [&] { return build(realigned, nullptr); })->schedule;
  };
  return std::make_shared<const Compiled>(builder.finish(problem.words(), choice.provider, choice.reason, replan),
                                          choice.prepare);
}

std::shared_ptr<const PlannedProduct> plan_product(const Context& context, const Tensor& a, const Spec& b,
                                                   const std::optional<Spec>& c, const MatmulOptions& options) {
  const Problem problem = state_problem(context, a, b, c, options);
  return std::make_shared<const PlannedProduct>(
      cached<Compiled>(problem.key(), [&] { return build(problem, a.structure().get()); }), options, problem.compute);
}

void run_product(const Context& context, const PlannedProduct& planned, const Tensor& a, const ConstView& b,
                 const View& c, Scales scales, Preparation* preparation, Workspace workspace) {
  if (!is_complex(planned.compute) && (scales.alpha.imag() != 0 || scales.beta.imag() != 0))
    fail<ValueError>("matmul: alpha or beta is complex, but the product is in {}", planned.compute);
  if (planned.options.prolog_a && !a.is_canonical()) {
    // A prolog must see an element whole, and not the terms that add up to it.
    MatmulOptions options = planned.options;
    options.compute_dtype = planned.compute;
    matmul(context, convert(context, a, a.format(), {.dtype = planned.compute}), b, c, scales, options);
    return;
  }
  const Execution execution{*a.structure(), scales, planned.options, preparation};
  const std::array<const ConstView*, 3> views{&a.values(), &b, &c};
  planned.compiled->schedule->execute(context, views, workspace, &execution);
}

}  // namespace

MatmulPlan::MatmulPlan(std::shared_ptr<const PlannedProduct> planned)
    : BasicPlan(planned->compiled->schedule),
      planned_(std::move(planned)),
      preparation_(std::make_shared<Preparation>()) {}

MatmulPlan::MatmulPlan(const Context& context, const Tensor& a, const Spec& b, const MatmulOptions& options,
                       const std::optional<Spec>& c)
    : MatmulPlan(plan_product(context, a, b, c, options)) {
  preparation_->structure = a.structure();
  if (planned_->compiled->prepare) preparation_->state = planned_->compiled->prepare();
}

void MatmulPlan::execute(const Context& context, const Tensor& a, const ConstView& b, const View& c, Scales scales,
                         Workspace workspace) const {
  static_cast<void>(schedule());  // It throws for a plan that was moved from.
  if (a.structure() != preparation_->structure)
    fail<ValueError>("matmul: a is not the tensor that was planned for, nor one that with_values made of it");
  run_product(context, *planned_, a, b, c, scales, preparation_.get(), workspace);
}

Array matmul(const Context& context, const Tensor& a, const ConstView& b, const MatmulOptions& options) {
  const auto planned = plan_product(context, a, b.spec(), std::nullopt, options);
  Array c = empty(context, planned->compiled->schedule->operands.back().spec);
  run_product(context, *planned, a, b, c, {}, nullptr, {});
  return c;
}

void matmul(const Context& context, const Tensor& a, const ConstView& b, const View& c, Scales scales,
            const MatmulOptions& options) {
  run_product(context, *plan_product(context, a, b.spec(), c.spec(), options), a, b, c, scales, nullptr, {});
}

}  // namespace gnomon::sparse
