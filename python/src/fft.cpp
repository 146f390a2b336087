#include <gnomon/fft.hpp>

#include "bindings.hpp"
#include "call.hpp"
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
  if (!package.allocates) options.result_layout = fft::ResultLayout::row_major;
  return options;
}

struct Request {
  fft::Options options;
  /// A larger plan may hold tables, which only the bounded cache is to keep.
  RecentPlan<fft::Plan, 1 << 14> recent{};
};

nb::object transform(nb::handle operand, const Request& request, const fft::Plan* plan, const Placement& placement,
                     nb::handle stream, nb::handle out) {
  const fft::Options& options = request.options;
  const char* operation = fft::operation_name(options.kind, options.direction.value_or(fft::Direction::forward));
  Call call(operation, placement, stream);
  const ConstView x = call.input("the operand", operand);
  if (!out.is_none()) {
    if (options.in_place) throw ValueError(std::string(operation) + ": out cannot be given for a transform in place");
    const View y = call.output(out);
    if (suits(plan, y.spec())) return call.run([&] { plan->execute(call.context(), x, y); });
    return call.run(
        [&, adapted = suited(options, x.spec(), call.package())] { fft::transform(call.context(), x, y, adapted); });
  }
  const auto make = [&] {
    return planned<fft::Plan>(call.context(), x.spec(), suited(options, x.spec(), call.package()));
  };
  const std::shared_ptr<const fft::Plan> found = plan == nullptr ? request.recent.find_or(call, make) : nullptr;
  if (found) plan = found.get();
  const View y = options.in_place ? call.output_in_place() : call.output(plan->output());
  return call.run([&] { plan->execute(call.context(), x, y); });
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
  nb::class_<Request>(module, "TransformOptions")
      .def(
          "__init__",
          [](Request* self, int kind, int direction, const Dims& axes, const Dims& lengths, int norm, bool odd,
             bool in_place, bool optimized, nb::handle prolog, nb::handle epilog, const std::string& provider) {
            new (self) Request{{.axes = axes,
                                .lengths = lengths,
                                .norm = static_cast<fft::Norm>(norm),
                                .kind = static_cast<fft::Kind>(kind),
                                .direction = static_cast<fft::Direction>(direction),
                                .last_axis_parity = odd ? fft::Parity::odd : fft::Parity::even,
                                .in_place = in_place,
                                .result_layout = optimized ? fft::ResultLayout::optimized : fft::ResultLayout::natural,
                                .prolog = hook_from(prolog),
                                .epilog = hook_from(epilog),
                                .provider = provider}};
          },
          nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none(),
          nb::arg().none(), nb::arg());
}

}  // namespace

void bind_fft(nb::module_& module) {
  const auto any = nb::arg().none();
  bind_options(module);
  const nb::class_<fft::Plan, BasicPlan> bound(module, "TransformPlan");
  module.def("transform", transform, any, nb::arg(), any, nb::arg(), any, any);
  module.def("plan_transform",
             [](nb::handle package, const Spec& input, const Request& request, const Placement& placement) {
               return planned<fft::Plan>(placement.context_for(input.device), placement.staged(input),
                                         suited(request.options, input, Package(package)));
             });
  module.def("state_transform", [](nb::handle package, const Spec& input, const Request& request) {
    const fft::Problem problem =
        fft::state_problem(input.device, input, nullptr, suited(request.options, input, Package(package)));
    return nb::make_tuple(Spec(problem.output), problem.axes, problem.lengths);
  });
  module.def("next_fast_length", fft::next_fast_length, nb::arg("length"),
             "The least 2^a 3^b 5^c 7^d that is at least `length`.");
}

}  // namespace gnomon::python
