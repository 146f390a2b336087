#include <nanobind/stl/complex.h>
#include <nanobind/stl/vector.h>

#include "bindings.hpp"
#include "core/format.hpp"
#include "matmul_operands.hpp"

namespace gnomon::python {
namespace {

using linalg::MatmulOperands;
using linalg::MatmulPlan;
using Beta = std::optional<std::complex<double>>;

MatmulPlan plan_for(const Call& call, const MatmulOperands& operands, const MatmulRequest& request, const View* out) {
  linalg::MatmulOptions options = options_for(call, operands, request, out);
  std::size_t limit = request.memory_limit;
  if (const Device device = call.context().device(); device.is_cuda()) {
    const auto memory = static_cast<double>(gpu_properties(device.index()).memory_bytes);
    options.preferences.workspace_limit = limit =
        std::min(limit, static_cast<std::size_t>(request.memory_share * memory));
  }
  linalg::MatmulSpecs specs = operands.specs();
  if (out != nullptr) specs.d = out->spec();
  auto plan = planned<MatmulPlan>(call.context(), specs, options);
  if (plan.workspace_bytes() > limit) {
    fail<MemoryError>("matmul: the plan needs a workspace of {}, but memory_limit allows {}",
                      byte_count(plan.workspace_bytes()), byte_count(limit));
  }
  return plan;
}

/// Returns those of the MatmulParts that there are, in their order.
nb::list matmul(const nb::tuple& given, std::complex<double> alpha, Beta beta, const MatmulRequest& request,
                const MatmulPlan* plan, const Placement& placement, nb::handle stream, nb::handle out) {
  Call call("matmul", placement, stream);
  MatmulOperands operands = import_operands(call, given, request);
  operands.alpha = alpha;
  operands.beta = beta;
  const bool has_out = !out.is_none();
  linalg::MatmulParts<View> results;
  if (has_out) results.d = call.output(out);
  std::shared_ptr<const MatmulPlan> found;
  if (plan == nullptr || (has_out && !suits(plan, results.d.spec()))) {
    found =
        request.recent.find_or(call, [&] { return plan_for(call, operands, request, has_out ? &results.d : nullptr); });
    plan = found.get();
  }
  if (!has_out) results.d = call.output(plan->outputs().d);
  add_companions(call, plan->outputs(), results);
  call.run([&] { plan->execute(call.context(), operands, results); });
  return call.results();
}

MatmulPlan plan_matmul(const nb::tuple& given, const MatmulRequest& request, const Placement& placement,
                       nb::handle stream, bool in_place) {
  Call call("matmul", placement, stream);
  const MatmulOperands operands = import_operands(call, given, request);
  if (!in_place || !operands.c) return plan_for(call, operands, request, nullptr);
  const View c = call.output(given[2], "c");
  return plan_for(call, operands, request, &c);
}

std::vector<linalg::MatmulAlgorithm> autotune(MatmulPlan& plan, const nb::tuple& given, std::complex<double> alpha,
                                              Beta beta, const MatmulRequest& request, const Placement& placement,
                                              nb::handle stream, int iterations,
                                              std::vector<linalg::MatmulAlgorithm> candidates) {
  Call call("matmul", placement, stream);
  MatmulOperands operands = import_operands(call, given, request);
  operands.alpha = alpha;
  operands.beta = beta;
  const nb::gil_scoped_release released;
  return plan.autotune(call.context(), operands, {iterations, std::move(candidates)});
}

}  // namespace

void bind_matmul(nb::module_& module) {
  const auto any = nb::arg().none();
  const nb::arg one;
  nb::class_<MatmulPlan, BasicPlan>(module, "MatmulPlan")
      .def_prop_ro("algorithm", &MatmulPlan::algorithm, nb::rv_policy::copy)
      .def_prop_ro("algorithms", &MatmulPlan::algorithms, nb::rv_policy::copy)
      .def("autotune", autotune, one, one, any, one, one, any, one, one);
  module.def("matmul", matmul, one, one, any, one, any, one, any, any);
  module.def("plan_matmul", plan_matmul, one, one, one, any, one);
}

}  // namespace gnomon::python
