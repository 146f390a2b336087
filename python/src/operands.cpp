// What stateful objects need to know about operands and plans, and to keep of them.

#include <gnomon/plan.hpp>

#include "bindings.hpp"
#include "call.hpp"
#include "core/geometry.hpp"

namespace gnomon::python {
namespace {

/// In Python a device is a GPU's number, or -1 for the host.
Device device_numbered(int index) { return index < 0 ? Device::cpu() : Device::cuda(index); }

void bind_spec(nb::module_& module) {
  nb::class_<Spec>(module, "Spec")
      .def(
          "__init__",
          [](Spec* self, std::string_view dtype, const Dims& shape, const std::optional<Dims>& strides, int device) {
            Spec spec = Spec::contiguous(dtype_named(dtype), shape, device_numbered(device));
            spec.strides = strides.value_or(spec.strides);
            spec.validate();
            new (self) Spec(std::move(spec));
          },
          nb::arg(), nb::arg(), nb::arg().none(), nb::arg())
      .def_prop_ro("dtype", [](const Spec& spec) { return name_of(spec.dtype); })
      .def_prop_ro("itemsize", [](const Spec& spec) { return size_of(spec.dtype); })
      .def_prop_ro("device", [](const Spec& spec) { return spec.device.index(); })
      .def_prop_ro("is_contiguous", &Spec::is_contiguous)
      .def_ro("shape", &Spec::shape)
      .def_ro("strides", &Spec::strides)
      .def_ro("conjugate", &Spec::conjugate)
      .def("__str__", [](const Spec& spec) { return to_string(spec); });
}

}  // namespace

void bind_operands(nb::module_& module) {
  bind_spec(module);
  nb::class_<BasicPlan>(module, "Plan")
      .def_prop_ro("output", [](const BasicPlan& plan) { return Spec(plan.output()); })
      .def_prop_ro("workspace_bytes", &BasicPlan::workspace_bytes)
      .def("describe", &BasicPlan::describe);
  nb::class_<Held>(module, "Held").def_ro("array", &Held::array);
  nb::class_<Placement>(module, "Placement")
      .def(
          "__init__",
          [](Placement* self, std::optional<int> device, int threads, bool blocking, nb::object allocator) {
            new (self) Placement{device ? std::optional(device_numbered(*device)) : std::nullopt, threads, blocking,
                                 std::move(allocator)};
          },
          nb::arg().none(), nb::arg(), nb::arg(), nb::arg().none())
      .def_ro("threads", &Placement::threads)
      .def_ro("blocking", &Placement::blocking)
      .def("staged", &Placement::staged);

  module.def("interchangeable", [](const Spec& a, const Spec& b) {
    return a.dtype == b.dtype && a.device == b.device && a.conjugate == b.conjugate && same_layout(a, b);
  });
  module.def(
      "inspect",
      [](const char* operation, const char* name, nb::handle array) {
        const Package& package = package_of(operation, name, array);
        return nb::make_tuple(package.adapter,
                              Spec(import_operand(operation, name, package, array, nullptr).view.spec()));
      },
      nb::arg(), nb::arg(), nb::arg().none());
  module.def("locate", [](nb::handle array) {
    const View view =
        import_operand("locate", "an array", package_of("locate", "an array", array), array, nullptr).view;
    return nb::make_tuple(reinterpret_cast<std::uintptr_t>(view.data()), Spec(view.spec()));
  });
  module.def(
      "hold",
      [](const char* operation, const char* name, nb::handle array, const Placement& placement, nb::handle stream) {
        return Call(operation, placement, stream).hold(name, array);
      },
      nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg().none());
}

}  // namespace gnomon::python
