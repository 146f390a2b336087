#include <nanobind/stl/complex.h>

#include <gnomon/layout.hpp>

#include "distributed/group.hpp"
#include "distributed/ranks.hpp"
#include "matmul_operands.hpp"

namespace gnomon::python {
namespace {

using namespace distributed;  // NOLINT(google-build-using-namespace)

template <class Plan, class Argument>
Plan plan_for_one(const Communicator& ranks, const char* operation, nb::handle operand,
                  const Distribution& distribution, const Argument& argument, const Placement& placement) {
  Call call(operation, placement, nb::none());
  Spec spec;
  import_together(ranks, operation, [&] { spec = call.input("the operand", operand).spec(); });
  return planned<Plan>(call.context(), ranks, Distributed(spec, distribution), argument);
}

/// `out` is None, or an array of the result's shape and dtype with any strides.
template <class Plan>
nb::object execute_on_one(const Plan& plan, const Communicator& ranks, const char* operation, nb::handle operand,
                          nb::handle out, const Placement& placement, nb::handle stream) {
  Call call(operation, placement, stream);
  const Spec& spec = plan.output().local;
  ConstView x;
  View y;
  Array dense;
  import_together(ranks, operation, [&] {
    x = call.input("the operand", operand);
    y = out.is_none() ? call.output(spec) : call.output(out, "the operand, which inplace=False would keep,");
    if (!same_layout(y.spec(), spec)) dense = gnomon::empty(call.context(), spec);
  });
  return call.run([&] {
    plan.execute(call.context(), x, dense.size() > 0 ? dense : y);
    if (dense.size() > 0) copy(call.context(), dense, y);
  });
}

FftPlan plan_fft(const Communicator& ranks, nb::handle operand, const Distribution& input, const Distribution& output,
                 const Dims& axes, int kind, int direction, int norm, bool odd, const Placement& placement) {
  const FftOptions options{.axes = axes,
                           .norm = static_cast<fft::Norm>(norm),
                           .kind = static_cast<fft::Kind>(kind),
                           .direction = static_cast<fft::Direction>(direction),
                           .last_axis_parity = odd ? fft::Parity::odd : fft::Parity::even,
                           .output = output};
  return plan_for_one<FftPlan>(ranks, "fft", operand, input, options, placement);
}

MatmulPlan plan_matmul(const Communicator& ranks, const nb::tuple& given, const Distribution& a, const Distribution& b,
                       const Distribution& d, const MatmulRequest& request, bool in_place, const Placement& placement) {
  Call call("matmul", placement, nb::none());
  linalg::MatmulSpecs specs;
  MatmulOptions options;
  import_together(ranks, "matmul", [&] {
    const linalg::MatmulOperands operands = import_operands(call, given, request);
    const std::optional<View> out = in_place ? std::optional(call.output(given[2], "c")) : std::nullopt;
    options.local = options_for(call, operands, request, out ? &*out : nullptr);
    specs = operands.specs();
    if (out) specs.d = out->spec();
  });
  const nb::gil_scoped_release released;
  // A rank with one column cannot tell a row of biases from a column.
  const linalg::Bias most = std::ranges::max(ranks.group().one_from_each(options.local.bias));
  if (specs.bias && specs.bias->shape == Dims{1, 1}) options.local.bias = most;
  return {call.context(), ranks, {a, b, d}, specs, options};
}

nb::list execute_matmul(const MatmulPlan& plan, const Communicator& ranks, const nb::tuple& given,
                        std::complex<double> alpha, std::optional<std::complex<double>> beta,
                        const MatmulRequest& request, bool in_place, const Placement& placement, nb::handle stream) {
  Call call("matmul", placement, stream);
  linalg::MatmulOperands operands;
  linalg::MatmulParts<View> results;
  import_together(ranks, "matmul", [&] {
    operands = import_operands(call, given, request);
    results.d = in_place ? call.output(given[2], "c") : call.output(plan.outputs().d);
    add_companions(call, plan.outputs(), results);
  });
  operands.alpha = alpha;
  operands.beta = beta;
  call.run([&] { plan.execute(call.context(), operands, results); });
  return call.results();
}

nb::object add_to(const Communicator& ranks, std::complex<double> alpha, nb::handle a, const Distribution& of_a,
                  std::complex<double> beta, nb::handle c, const Distribution& of_c, const Placement& placement,
                  nb::handle stream) {
  Call call("add", placement, stream);
  ConstView term;
  ConstView before;
  View sum;
  import_together(ranks, "add", [&] {
    term = call.input("a", a);
    before = call.input("c", c);
    sum = call.output(c, "c");
    // They differ for a c that is copied to the GPU.
    if (before.data() != sum.data()) copy(call.context(), before, sum);
  });
  return call.run([&] { add(call.context(), ranks, alpha, {term, of_a}, beta, {sum, of_c}); });
}

}  // namespace

void bind_distributed_plans(nb::module_& module) {
  const auto any = nb::arg().none();
  const nb::arg one;
  nb::class_<RedistributePlan>(module, "RedistributePlan")
      .def("describe", &RedistributePlan::describe)
      .def("execute", execute_on_one<RedistributePlan>, one, one, one, any, one, any);
  nb::class_<FftPlan>(module, "DistributedFftPlan")
      .def("describe", &FftPlan::describe)
      .def_prop_ro("output", [](const FftPlan& plan) { return plan.output().local; })
      .def("execute", execute_on_one<FftPlan>, one, one, one, any, one, any);
  nb::class_<MatmulPlan>(module, "DistributedMatmulPlan")
      .def("describe", &MatmulPlan::describe)
      .def("execute", execute_matmul, one, one, one, any, one, one, one, any);
  module.def("distributed_add", add_to, one, one, one, one, one, one, one, one, any);
  module.def("plan_redistribute", plan_for_one<RedistributePlan, Distribution>);
  module.def("plan_distributed_fft", plan_fft);
  module.def("plan_distributed_matmul", plan_matmul);
}

}  // namespace gnomon::python
