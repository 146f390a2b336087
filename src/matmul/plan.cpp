#include <cmath>

#include "core/format.hpp"
#include "matmul/factor_problem.hpp"
#include "matmul/planned.hpp"
#include "matmul/work.hpp"

namespace gnomon::linalg {
namespace {

Execution checked_coefficients(const MatmulOperands& operands, Dtype result) {
  if (operands.c.has_value() != operands.beta.has_value())
    fail<ValueError>("{}: c and beta must come together", operation);
  const Execution execution{operands.alpha, operands.beta.value_or(0)};
  for (const auto& [name, value] : {std::pair{"alpha", execution.alpha}, {"beta", execution.beta}}) {
    const auto is_int32 = [](double number) { return number == std::trunc(number) && std::abs(number) < 0x1p31; };
    if ((value.imag() != 0 && !is_complex(result)) || (result == Dtype::int32 && !is_int32(value.real()))) {
      fail<TypeError>("{}: {} is {}{:+}i, which does not suit a result of {}", operation, name, value.real(),
                      value.imag(), result);
    }
  }
  return execution;
}

template <class T>
const ConstView* address_of(const std::optional<T>& view) {
  return view ? &*view : nullptr;
}

}  // namespace

MatmulPlan::MatmulPlan(std::shared_ptr<const PlannedProduct> planned, Hook::Callable epilog)
    : BasicPlan(planned->schedule), planned_(std::move(planned)), epilog_(std::move(epilog)) {}

MatmulPlan::MatmulPlan(const Context& context, const StructuredSpec& a, const StructuredSpec& b,
                       const MatmulOptions& options)
    : MatmulPlan(context, {.a = a, .b = b}, options) {}

MatmulPlan::MatmulPlan(const Context& context, const MatmulSpecs& specs, const MatmulOptions& options)
    : MatmulPlan(plan_product(state_problem(context, specs, options)), options.epilog.call) {}

const PlannedProduct& MatmulPlan::planned() const {
  static_cast<void>(schedule());  // It throws for a plan that was moved from.
  return *planned_;
}

const MatmulParts<Spec>& MatmulPlan::outputs() const { return planned().outputs; }
const MatmulAlgorithm& MatmulPlan::algorithm() const { return planned().algorithm; }
const std::vector<MatmulAlgorithm>& MatmulPlan::algorithms() const { return planned().algorithms; }

void MatmulPlan::execute(const Context& context, const MatmulOperands& operands, const View& d,
                         Workspace workspace) const {
  execute(context, operands, MatmulParts<View>{d}, workspace);
}

void MatmulPlan::execute(const Context& context, const MatmulOperands& operands, const MatmulParts<View>& results,
                         Workspace workspace) const {
  const Problem& problem = planned().problem;
  for (const auto& [role, factor] : {std::pair{Role::a, &operands.a}, {Role::b, &operands.b}}) {
    const Structure& wanted = problem.structures[role];
    if (factor->structure != wanted && checked_structure(role, factor->spec()) != wanted)
      fail<ValueError>("{}: {} has another structure than the plan's", operation, role_name(role));
  }
  const std::array<const ConstView*, role_names.size()> given{&operands.a.array,
                                                              &operands.b.array,
                                                              address_of(operands.c),
                                                              address_of(operands.bias),
                                                              address_of(operands.auxiliary),
                                                              address_of(operands.a_scale),
                                                              address_of(operands.b_scale),
                                                              address_of(operands.c_scale),
                                                              address_of(operands.d_scale),
                                                              address_of(operands.auxiliary_scale),
                                                              address_of(operands.epilog_data),
                                                              address_of(results.auxiliary),
                                                              address_of(results.bias_gradient),
                                                              address_of(results.amax),
                                                              address_of(results.auxiliary_amax),
                                                              address_of(results.d_block_scales),
                                                              &results.d};
  std::array<const ConstView*, role_names.size()> views{};
  std::size_t count = 0;
  for (std::size_t role = 0; role < given.size(); ++role) {
    const bool is_planned = problem.specs.all.at(role).has_value();
    if (is_planned != (given.at(role) != nullptr)) {
      fail<ValueError>("{}: {} is {}", operation, role_names.at(role),
                       is_planned ? "missing" : "given, but the plan has none");
    }
    if (is_planned) views.at(count++) = given.at(role);
  }
  Execution execution = checked_coefficients(operands, output().dtype);
  execution.epilog = &epilog_;
  schedule().execute(context, {views.data(), count}, workspace, &execution);
}

}  // namespace gnomon::linalg
