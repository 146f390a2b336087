#include <gnomon/fft.hpp>

#include "bindings.hpp"
#include "call.hpp"
#include "core/geometry.hpp"
#include "fft/problem.hpp"
#include "plans.hpp"

namespace gnomon::python {
namespace {

/// Asks for a result that the package can hold.
fft::Options suited(fft::Options options, const Spec& input, const Package& package) {
  if (options.kind == fft::Kind::r2c && is_complex(input.dtype)) {
    throw std::runtime_error("rfft: the input is " + std::string(name_of(input.dtype)) + "; expected a real type");
  }
  if (!package.has_complex32 && input.dtype == Dtype::float16 && options.kind != fft::Kind::c2r)
    options.result_dtype = Dtype::complex64;
  if (!package.allocates) options.result_layout = fft::ResultLayout::contiguous;
  return options;
}

template <class Options>
Options suited(Options options, const Package& package) {
  if (!package.allocates) options.result_layout = fft::ResultLayout::contiguous;
  return options;
}

bool suits(const BasicPlan* plan, const Spec& output) {
  return plan != nullptr && plan->output().dtype == output.dtype && same_layout(plan->output(), output);
}

nb::object transform(nb::handle operand, const fft::Options& request, const fft::Plan* plan, const Placement& placement,
                     nb::handle stream, nb::handle out) {
  const char* operation = fft::operation_name(request.kind, request.direction.value_or(fft::Direction::forward));
  Call call(operation, placement, stream);
  const ConstView x = call.input("the operand", operand);
  const fft::Options options = suited(request, x.spec(), call.package());
  if (!out.is_none()) {
    if (options.in_place) throw ValueError(std::string(operation) + ": out cannot be given for a transform in place");
    const View y = call.output(out);
    if (suits(plan, y.spec())) return call.run([&] { plan->execute(call.context(), x, y); });
    return call.run([&] { fft::transform(call.context(), x, y, options); });
  }
  std::optional<fft::Plan> fresh;
  if (plan == nullptr) plan = &fresh.emplace(planned<fft::Plan>(call.context(), x.spec(), options));
  const View y = options.in_place ? call.output_in_place() : call.output(plan->output());
  return call.run([&] { plan->execute(call.context(), x, y); });
}

struct Names {
  const char* operation;
  const char* second;
};
constexpr Names names_of(const fft::FilterOptions& /*options*/) { return {"spectral_filter", "h"}; }
constexpr Names names_of(const fft::ConvolveOptions& /*options*/) { return {"convolve", "kernel"}; }

template <class Plan, class Options>
nb::object combine(nb::handle first, nb::handle second, const Options& options, const Plan* plan,
                   const Placement& placement, nb::handle stream, nb::handle out) {
  Call call(names_of(options).operation, placement, stream);
  const ConstView a = call.input("x", first);
  const ConstView b = call.input(names_of(options).second, second);
  View y;
  std::optional<Plan> fresh;
  if (out.is_none()) {
    if (plan == nullptr)
      plan = &fresh.emplace(planned<Plan>(call.context(), a.spec(), b.spec(), suited(options, call.package())));
    y = call.output(plan->output());
  } else {
    y = call.output(out);
    if (!suits(plan, y.spec()))
      plan = &fresh.emplace(planned<Plan>(call.context(), a.spec(), b.spec(), y.spec(), options));
  }
  return call.run([&] { plan->execute(call.context(), a, b, y); });
}

template <class Plan, class Options>
void bind_binary(nb::module_& module, const char* run, const char* plan, const char* plan_class) {
  const auto any = nb::arg().none();
  const nb::class_<Plan, BasicPlan> bound(module, plan_class);
  module.def(run, combine<Plan, Options>, any, any, nb::arg(), any, nb::arg(), any, any);
  module.def(plan,
             [](nb::handle package, const Spec& a, const Spec& b, const Options& options, const Placement& placement) {
               return planned<Plan>(placement.context_for(a.device), placement.staged(a), placement.staged(b),
                                    suited(options, Package(package)));
             });
}

fft::Hook hook_from(nb::handle parts) {
  if (parts.is_none()) return {};
  const auto* data = pointer_from<const void*>(parts[1]);
  const nb::object code = parts[0];
  if (nb::isinstance<nb::str>(code)) return fft::Hook::expression(nb::cast<std::string>(code), data);
  const auto bytes = nb::cast<nb::bytes>(code);
  return fft::Hook::lto_ir({bytes.c_str(), bytes.size()}, data);
}

/// Enumerations come as their numbers, which gnomon.fft has looked up.
void bind_options(nb::module_& module) {
  nb::class_<fft::Options>(module, "TransformOptions")
      .def(
          "__init__",
          [](fft::Options* self, int kind, int direction, const Dims& axes, const Dims& lengths, int norm, bool odd,
             bool in_place, bool optimized, nb::handle prolog, nb::handle epilog, const std::string& provider) {
            new (self)
                fft::Options{.axes = axes,
                             .lengths = lengths,
                             .norm = static_cast<fft::Norm>(norm),
                             .kind = static_cast<fft::Kind>(kind),
                             .direction = static_cast<fft::Direction>(direction),
                             .last_axis_parity = odd ? fft::Parity::odd : fft::Parity::even,
                             .in_place = in_place,
                             .result_layout = optimized ? fft::ResultLayout::optimized : fft::ResultLayout::natural,
                             .prolog = hook_from(prolog),
                             .epilog = hook_from(epilog),
                             .provider = provider};
          },
          nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none(),
          nb::arg().none(), nb::arg());
  nb::class_<fft::FilterOptions>(module, "FilterOptions")
      .def("__init__", [](fft::FilterOptions* self, const Dims& axes, const std::string& provider) {
        new (self) fft::FilterOptions{.axes = axes, .provider = provider};
      });
  nb::class_<fft::ConvolveOptions>(module, "ConvolveOptions")
      .def("__init__", [](fft::ConvolveOptions* self, const Dims& axes, int mode, const std::string& provider) {
        new (self)
            fft::ConvolveOptions{.axes = axes, .mode = static_cast<fft::ConvolveMode>(mode), .provider = provider};
      });
}

}  // namespace

void bind_fft(nb::module_& module) {
  const auto any = nb::arg().none();
  bind_options(module);
  const nb::class_<fft::Plan, BasicPlan> bound(module, "TransformPlan");
  module.def("transform", transform, any, nb::arg(), any, nb::arg(), any, any);
  module.def("plan_transform",
             [](nb::handle package, const Spec& input, const fft::Options& options, const Placement& placement) {
               return planned<fft::Plan>(placement.context_for(input.device), placement.staged(input),
                                         suited(options, input, Package(package)));
             });
  module.def("state_transform", [](nb::handle package, const Spec& input, const fft::Options& options) {
    const fft::Problem problem =
        fft::state_problem(input.device, input, nullptr, suited(options, input, Package(package)));
    return nb::make_tuple(Spec(problem.output), problem.axes, problem.lengths);
  });
  module.def("next_fast_length", fft::next_fast_length, nb::arg("length"),
             "The least 2^a 3^b 5^c 7^d that is at least `length`.");
  bind_binary<fft::FilterPlan, fft::FilterOptions>(module, "spectral_filter", "plan_filter", "FilterPlan");
  bind_binary<fft::ConvolvePlan, fft::ConvolveOptions>(module, "convolve", "plan_convolve", "ConvolvePlan");
}

}  // namespace gnomon::python
