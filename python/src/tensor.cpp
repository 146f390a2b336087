#include <nanobind/stl/array.h>

#include <bit>
#include <gnomon/runtime.hpp>

#include "bindings.hpp"
#include "tensor_call.hpp"

namespace gnomon::python {
namespace {

using tensor::Expression;

struct ContractionRequest : TensorRequest {
  using Plan = tensor::ContractionPlan;
  static constexpr const char* operation = "einsum";

  tensor::ContractionOptions options;
  /// Of a GPU's memory.
  double memory_share;
  RecentTensorPlans<Plan> recent{};

  [[nodiscard]] Plan plan(const Call& call, const tensor::ContractionSpecs& specs) const {
    tensor::ContractionOptions own = options;
    if (!call.package().allocates) own.result_layout = tensor::ResultLayout::row_major;
    if (const Device device = call.context().device(); device.is_cuda()) {
      const auto memory = static_cast<double>(gpu_properties(device.index()).memory_bytes);
      own.memory_limit = std::min(*own.memory_limit, static_cast<std::size_t>(memory_share * memory));
    }
    return {call.context(), expression, specs, own};
  }
  static void execute(const Plan& plan, const Context& context, const tensor::ContractionOperands& operands,
                      const View& d) {
    plan.execute(context, operands, d);
  }
};

struct ElementwiseRequest : TensorRequest {
  using Plan = tensor::ElementwisePlan;
  static constexpr const char* operation = "elementwise";

  tensor::ElementwiseOptions options;
  tensor::OperandScales scales;
  RecentTensorPlans<Plan> recent{};

  [[nodiscard]] Plan plan(const Call& call, const tensor::ContractionSpecs& specs) const {
    return {call.context(), expression, specs, options};
  }
  void execute(const Plan& plan, const Context& context, const tensor::ContractionOperands& operands,
               const View& d) const {
    plan.execute(context, operands, d, scales);
  }
};

nb::object permute(nb::handle operand, const Dims& axes, std::complex<double> alpha,
                   const std::optional<std::string>& dtype, const Placement& placement, nb::handle stream,
                   nb::handle out) {
  Call call("permute", placement, stream);
  const ConstView x = call.input("x", operand);
  const Dims shape = x.spec().permuted(axes).shape;
  const Dtype wanted = dtype_from(dtype).value_or(x.dtype());
  const View y = out.is_none() ? call.output(Spec::contiguous(wanted, shape)) : call.output(out);
  if (y.shape() != shape) fail<ValueError>("permute: out has shape {}, but the result has shape {}", y.shape(), shape);
  if (y.dtype() != wanted)
    fail<TypeError>("permute: out is {}, but {} is {}", y.dtype(), dtype ? "dtype" : "x", wanted);
  return call.run([&] { tensor::permute(call.context(), x, axes, y, alpha); });
}

void bind_paths(nb::module_& module) {
  const auto any = nb::arg().none();
  const nb::arg one;
  nb::class_<Expression>(module, "Expression")
      .def(nb::init<std::string_view>())
      .def(nb::init<std::vector<Dims>, std::optional<Dims>>(), one, any);
  nb::class_<tensor::PathOptions>(module, "PathOptions")
      .def(
          "__init__",
          [](tensor::PathOptions* self, int search, std::optional<int> restarts, std::uint64_t seed,
             std::optional<tensor::Path> given) {
            new (self) tensor::PathOptions{static_cast<tensor::PathSearch>(search), restarts, seed, std::move(given)};
          },
          one, any, one, any);
  nb::class_<tensor::PathInfo>(module, "PathInfo")
      .def_ro("path", &tensor::PathInfo::path)
      .def_ro("multiplications", &tensor::PathInfo::multiplications)
      .def_ro("largest_intermediate", &tensor::PathInfo::largest_intermediate)
      .def_ro("slices", &tensor::PathInfo::slices);
  module.def("result_shape", [](const Expression& expression, const std::vector<Dims>& shapes) {
    return expression.result_shape(shapes);
  });
  module.def(
      "find_path",
      [](const Expression& expression, const std::vector<Dims>& shapes, const tensor::PathOptions& options,
         std::optional<std::int64_t> most) { return tensor::find_path(expression, shapes, options, most); },
      one, one, one, any, nb::call_guard<nb::gil_scoped_release>());
}

}  // namespace

/// Enumerations come as their numbers, which gnomon.tensor has looked up.
void bind_tensor(nb::module_& module) {
  const auto any = nb::arg().none();
  const nb::arg one;
  bind_paths(module);
  const nb::class_<TensorRequest> base(module, "TensorRequest");
  module.def("permute", permute, any, one, one, any, one, any, any);

  nb::class_<tensor::ContractionPlan, BasicPlan>(module, "ContractionPlan")
      .def_prop_ro("path", &tensor::ContractionPlan::path, nb::rv_policy::copy);
  nb::class_<ContractionRequest, TensorRequest> contraction(module, "ContractionRequest");
  contraction.def(
      "__init__",
      [](ContractionRequest* self, const Expression& expression, const std::vector<bool>& conjugates, int arithmetic,
         const std::optional<std::string>& dtype, int order, const tensor::PathOptions& path, std::size_t limit,
         double share, bool measure, const std::string& provider) {
        new (self) ContractionRequest{{expression, conjugates},
                                      {static_cast<tensor::Arithmetic>(arithmetic), dtype_from(dtype),
                                       static_cast<tensor::ResultLayout>(order), path, limit, measure, provider},
                                      share};
      },
      one, one, one, any, one, one, one, one, one, one);
  bind_tensor_calls(contraction);

  const nb::class_<tensor::ElementwisePlan, BasicPlan> plan(module, "ElementwisePlan");
  nb::class_<ElementwiseRequest, TensorRequest> elementwise(module, "ElementwiseRequest");
  elementwise.def(
      "__init__",
      [](ElementwiseRequest* self, const Expression& expression, std::array<std::uint8_t, 3> unary,
         std::array<std::uint8_t, 2> combine, std::optional<std::uint8_t> reduce,
         const std::optional<std::string>& dtype, const std::array<std::complex<double>, 3>& scales) {
        new (self) ElementwiseRequest{
            {expression},
            {std::bit_cast<std::array<tensor::Unary, 3>>(unary), std::bit_cast<std::array<tensor::Binary, 2>>(combine),
             reduce ? std::optional(tensor::Binary{*reduce}) : std::nullopt, dtype_from(dtype)},
            {scales[0], scales[1], scales[2]}};
      },
      one, one, one, any, any, one);
  bind_tensor_calls(elementwise);
}

}  // namespace gnomon::python
