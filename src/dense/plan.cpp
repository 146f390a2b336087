#include "core/format.hpp"
#include "dense/planned.hpp"

namespace gnomon::linalg {

DensePlan::DensePlan(std::shared_ptr<const PlannedTask> planned)
    : BasicPlan(planned->schedule), planned_(std::move(planned)) {}

DensePlan::DensePlan(const Context& context, const DenseTask& task, const DenseSpecs& specs)
    : DensePlan(plan_task(dense::state_problem(context, task, specs))) {}

const PlannedTask& DensePlan::planned() const {
  static_cast<void>(schedule());  // It throws for a plan that was moved from.
  return *planned_;
}

const std::vector<Spec>& DensePlan::outputs() const { return planned().problem.result_specs; }
const Spec& DensePlan::statuses() const { return planned().statuses; }

IterationReport DensePlan::execute(const Context& context, const DenseOperands& operands,
                                   const std::vector<View>& results, Workspace workspace) const {
  return planned().execute(context, operands.a, operands.b, results, nullptr, workspace);
}

IterationReport DensePlan::execute_unchecked(const Context& context, const DenseOperands& operands,
                                             const std::vector<View>& results, const View& statuses,
                                             Workspace workspace) const {
  return planned().execute(context, operands.a, operands.b, results, &statuses, workspace);
}

}  // namespace gnomon::linalg
