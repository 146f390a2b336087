#include <cmath>

#include "core/format.hpp"
#include "core/geometry.hpp"
#include "matmul/epilog_problem.hpp"
#include "matmul/steps.hpp"

namespace gnomon::linalg {
namespace {

/// With one element along a new axis, before the last `after`.
Spec with_axis(const Spec& spec, int after) {
  Spec longer = spec;
  for (Dims* dims : {&longer.shape, &longer.strides}) {
    dims->push_back(1);
    std::rotate(dims->end() - 1 - after, dims->end() - 1, dims->end());
  }
  return longer;
}

/// Declares the operands, and gives every matrix the whole batch's axes.
Work declare(ScheduleBuilder& builder, const Problem& problem) {
  Work work{.regions = {},
            .accumulator = problem.accumulator,
            .bias = problem.bias,
            .activation = problem.activation,
            .bias_gradient = problem.bias_gradient,
            .rounding = problem.rounding};
  for (std::size_t role = 0; role < role_names.size(); ++role) {
    const std::optional<Spec>& spec = problem.specs.all.at(role);
    if (spec)
      work.regions.all.at(role) = role < first_output ? builder.operand(role_names.at(role), *spec)
                                                      : builder.output(role_names.at(role), *spec);
  }
  Spec& a = work.regions[Role::a]->spec;
  Spec& b = work.regions[Role::b]->spec;
  if (work.has(Role::c)) {
    const Spec& d = work[Role::d].spec;
    // Any other c is copied over d before the product, which must not be onto itself.
    if (may_add_in_place(d) && work[Role::c].spec.alignment >= d.alignment && !work[Role::c].spec.conjugate)
      builder.allow_as_output(work[Role::c]);
    work.regions[Role::c]->spec = broadcast_spec(operation, "c", work[Role::c].spec, d.shape);
  }
  for (const Role role : {Role::c, Role::d}) {
    if (!work.has(role)) continue;
    Spec& spec = work.regions[role]->spec;
    if (b.rank() == 1) spec = with_axis(spec, 0);
    if (a.rank() == 1) spec = with_axis(spec, 1);
  }
  a = broadcast_spec(operation, "a", a, problem.batched({problem.m, problem.k}));
  b = broadcast_spec(operation, "b", b.rank() == 1 ? with_axis(b, 0) : b, problem.batched({problem.k, problem.n}));
  if (work.has(Role::bias)) work.regions[Role::bias]->spec = repeated_bias(problem);
  return work;
}

std::shared_ptr<const Schedule> schedule_for(const Problem& problem) {
  return cached<Schedule>(problem.key(), [&] {
    const Device device = problem.specs[Role::d]->device;
    ScheduleBuilder builder(operation, device, problem.threads);
    const bool in_one_call = add_work(builder, declare(builder, problem));
    const auto replan = [problem](std::span<const Spec> specs) {
      Problem worse = problem;
      for (std::size_t given = 0; std::optional<Spec> & spec : worse.specs.all) {
        if (spec) spec = canonical(specs[given++]);
      }
      return schedule_for(worse);
    };
    return builder.finish(text("batch {} of {} x {} by {} x {}, summed in {}", problem.batch, problem.m, problem.k,
                               problem.k, problem.n, problem.accumulator),
                          device.is_cpu() ? "cblas" : "cublaslt",
                          in_one_call ? "it does all the work in one call" : "it has no call for all the work", replan);
  });
}

Coefficients checked_coefficients(const MatmulOperands& operands, Dtype result) {
  if (operands.c.has_value() != operands.beta.has_value())
    fail<ValueError>("{}: c and beta must come together", operation);
  const Coefficients coefficients{operands.alpha, operands.beta.value_or(0)};
  for (const auto& [name, value] : {std::pair{"alpha", coefficients.alpha}, {"beta", coefficients.beta}}) {
    const bool is_int32 = value.real() == std::trunc(value.real()) && std::abs(value.real()) < 0x1p31;
    if ((value.imag() != 0 && !is_complex(result)) || (result == Dtype::int32 && !is_int32)) {
      fail<TypeError>("{}: {} is {}{:+}i, which does not suit a result of {}", operation, name, value.real(),
                      value.imag(), result);
    }
  }
  return coefficients;
}

template <class T>
const ConstView* address_of(const std::optional<T>& view) {
  return view ? &*view : nullptr;
}

}  // namespace

MatmulPlan::MatmulPlan(const Context& context, const Spec& a, const Spec& b, const MatmulOptions& options)
    : MatmulPlan(context, {.a = a, .b = b}, options) {}

MatmulPlan::MatmulPlan(const Context& context, const MatmulSpecs& specs, const MatmulOptions& options)
    : BasicPlan(schedule_for(state_problem(context, specs, options))) {}

MatmulParts<Spec> MatmulPlan::outputs() const {
  const auto spec_of = [&](Role role) -> std::optional<Spec> {
    const auto& operands = schedule().operands;
    const auto found = std::ranges::find(operands, role_names.at(static_cast<std::size_t>(role)), &Operand::name);
    return found != operands.end() ? std::optional(found->spec) : std::nullopt;
  };
  return {output(), spec_of(Role::auxiliary), spec_of(Role::bias_gradient), spec_of(Role::amax)};
}

void MatmulPlan::execute(const Context& context, const MatmulOperands& operands, const View& d,
                         Workspace workspace) const {
  execute(context, operands, MatmulParts<View>{d}, workspace);
}

void MatmulPlan::execute(const Context& context, const MatmulOperands& operands, const MatmulParts<View>& results,
                         Workspace workspace) const {
  const Schedule& steps = schedule();
  const std::array<const ConstView*, role_names.size()> given{&operands.a,
                                                              &operands.b,
                                                              address_of(operands.c),
                                                              address_of(operands.bias),
                                                              address_of(operands.auxiliary),
                                                              address_of(operands.a_scale),
                                                              address_of(operands.b_scale),
                                                              address_of(operands.c_scale),
                                                              address_of(operands.d_scale),
                                                              address_of(results.auxiliary),
                                                              address_of(results.bias_gradient),
                                                              address_of(results.amax),
                                                              &results.d};
  std::array<const ConstView*, role_names.size()> views{};
  std::size_t count = 0;
  for (std::size_t role = 0; role < given.size(); ++role) {
    const bool planned = steps.operands[count].name == role_names.at(role);
    if (planned != (given.at(role) != nullptr)) {
      fail<ValueError>("{}: {} is {}", operation, role_names.at(role),
                       planned ? "missing" : "given, but the plan has none");
    }
    if (planned) views.at(count++) = given.at(role);
  }
  const Coefficients coefficients = checked_coefficients(operands, output().dtype);
  steps.execute(context, {views.data(), count}, workspace, &coefficients);
}

}  // namespace gnomon::linalg
