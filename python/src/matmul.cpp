#include <nanobind/stl/complex.h>

#include <gnomon/linalg.hpp>

#include "bindings.hpp"
#include "call.hpp"
#include "matmul/types.hpp"
#include "plans.hpp"

namespace gnomon::python {
namespace {

using linalg::MatmulOperands;
using linalg::MatmulPlan;

struct MatmulRequest {
  linalg::MatmulOptions options;
  bool conjugate_a;
  bool conjugate_b;
};

/// `given` holds a, b, c, the bias, the auxiliary input and the four scales, or None for each that is absent.
MatmulOperands import_operands(Call& call, const nb::tuple& given, const MatmulRequest& request) {
  constexpr std::array names{"a",
                             "b",
                             "c",
                             "bias",
                             "the auxiliary input",
                             "the scale of a",
                             "the scale of b",
                             "the scale of c",
                             "the scale of d"};
  const auto optional = [&](std::size_t i) -> std::optional<ConstView> {
    const nb::handle item = given[i];
    if (item.is_none()) return std::nullopt;
    return nb::isinstance<nb::float_>(item) && i >= 5 ? call.constant(nb::cast<float>(item))
                                                      : call.input(names.at(i), item);
  };
  const auto factor = [&](std::size_t i, bool conjugate) {
    const ConstView view = call.input(names.at(i), given[i]);
    return conjugate ? view.conjugated() : view;
  };
  return {factor(0, request.conjugate_a),
          factor(1, request.conjugate_b),
          optional(2),
          optional(3),
          optional(4),
          optional(5),
          optional(6),
          optional(7),
          optional(8)};
}

bool is_column_major(const ConstView& matrices) {
  const Dims order = matrices.spec().axis_order();
  return order.size() > 1 && order.back() + 2 == std::ssize(order);
}

/// The result follows c, or else the epilog's liking, or else a.
MatmulPlan plan_for(const Call& call, const MatmulOperands& operands, linalg::MatmulOptions options, const View* out) {
  const bool likes_columns = options.bias == linalg::Bias::per_row || options.keep_auxiliary || operands.auxiliary ||
                             options.bias_gradient == linalg::BiasGradient::b_columns;
  options.column_major_result = call.package().allocates && (operands.c ? is_column_major(*operands.c)
                                                                        : likes_columns || is_column_major(operands.a));
  const bool narrow = linalg::is_narrow(operands.a.dtype()) && linalg::is_narrow(operands.b.dtype());
  if (narrow && !options.result_dtype && out == nullptr) options.result_dtype = operands.c.value_or(operands.a).dtype();
  linalg::MatmulSpecs specs = operands.specs();
  if (out != nullptr) specs.d = out->spec();
  return planned<MatmulPlan>(call.context(), specs, options);
}

/// A companion of the result, which Python gets with a last axis of one element if `as_column`.
std::optional<View> companion(Call& call, std::optional<Spec> spec, bool as_column) {
  if (!spec) return std::nullopt;
  if (!as_column) return call.output(*spec);
  Spec column = *spec;
  column.shape.push_back(1);
  column.strides.push_back(1);
  return View(call.output(column).data(), *spec);
}

/// Returns the result, followed by those of the auxiliary output, the bias gradient and amax that there are.
nb::list matmul(const nb::tuple& given, std::complex<double> alpha, std::optional<std::complex<double>> beta,
                const MatmulRequest& request, const MatmulPlan* plan, const Placement& placement, nb::handle stream,
                nb::handle out) {
  Call call("matmul", placement, stream);
  MatmulOperands operands = import_operands(call, given, request);
  operands.alpha = alpha;
  operands.beta = beta;
  linalg::MatmulParts<View> results;
  if (!out.is_none()) results.d = call.output(out);
  std::optional<MatmulPlan> fresh;
  if (plan == nullptr || (!out.is_none() && !suits(plan, results.d.spec()))) {
    plan = &fresh.emplace(plan_for(call, operands, request.options, out.is_none() ? nullptr : &results.d));
  }
  const linalg::MatmulParts<Spec> specs = plan->outputs();
  if (out.is_none()) results.d = call.output(specs.d);
  results.auxiliary = companion(call, specs.auxiliary, false);
  results.bias_gradient = companion(call, specs.bias_gradient, specs.bias_gradient && specs.bias_gradient->rank() > 1);
  results.amax = companion(call, specs.amax, true);
  call.run([&] { plan->execute(call.context(), operands, results); });
  return call.results();
}

}  // namespace

void bind_matmul(nb::module_& module) {
  const auto any = nb::arg().none();
  const nb::class_<MatmulPlan, BasicPlan> bound(module, "MatmulPlan");
  // Enumerations come as their numbers, which gnomon.linalg has looked up.
  nb::class_<MatmulRequest>(module, "MatmulRequest")
      .def("__init__",
           [](MatmulRequest* self, int bias, int activation, bool keep_auxiliary, int bias_gradient, bool amax,
              const std::string& result_dtype, int rounding, bool conjugate_a, bool conjugate_b) {
             new (self) MatmulRequest{
                 {.bias = static_cast<linalg::Bias>(bias),
                  .activation = static_cast<linalg::Activation>(activation),
                  .keep_auxiliary = keep_auxiliary,
                  .bias_gradient = static_cast<linalg::BiasGradient>(bias_gradient),
                  .amax = amax,
                  .result_dtype = result_dtype.empty() ? std::nullopt : std::optional(dtype_named(result_dtype)),
                  .rounding = static_cast<linalg::Rounding>(rounding)},
                 conjugate_a,
                 conjugate_b};
           });
  module.def("matmul", matmul, nb::arg(), nb::arg(), any, nb::arg(), any, nb::arg(), any, any);
  module.def(
      "plan_matmul",
      [](const nb::tuple& given, const MatmulRequest& request, const Placement& placement, nb::handle stream,
         bool in_place) {
        Call call("matmul", placement, stream);
        const MatmulOperands operands = import_operands(call, given, request);
        const View c =
            in_place && operands.c ? View(const_cast<void*>(operands.c->data()), operands.c->spec()) : View();
        return plan_for(call, operands, request.options, in_place && operands.c ? &c : nullptr);
      },
      nb::arg(), nb::arg(), nb::arg(), any, nb::arg());
}

}  // namespace gnomon::python
