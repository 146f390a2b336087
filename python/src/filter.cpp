#include <gnomon/fft.hpp>

#include "bindings.hpp"
#include "call.hpp"
#include "plans.hpp"

namespace gnomon::python {
namespace {

template <class Options>
Options suited(Options options, const Package& package) {
  if (!package.allocates) options.result_layout = fft::ResultLayout::row_major;
  return options;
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

}  // namespace

void bind_filter(nb::module_& module) {
  nb::class_<fft::FilterOptions>(module, "FilterOptions")
      .def("__init__", [](fft::FilterOptions* self, const Dims& axes, const std::string& provider) {
        new (self) fft::FilterOptions{.axes = axes, .provider = provider};
      });
  nb::class_<fft::ConvolveOptions>(module, "ConvolveOptions")
      .def("__init__", [](fft::ConvolveOptions* self, const Dims& axes, int mode, const std::string& provider) {
        new (self)
            fft::ConvolveOptions{.axes = axes, .mode = static_cast<fft::ConvolveMode>(mode), .provider = provider};
      });
  bind_binary<fft::FilterPlan, fft::FilterOptions>(module, "spectral_filter", "plan_filter", "FilterPlan");
  bind_binary<fft::ConvolvePlan, fft::ConvolveOptions>(module, "convolve", "plan_convolve", "ConvolvePlan");
}

}  // namespace gnomon::python
