#include <gnomon/layout.hpp>

#include "bindings.hpp"
#include "call.hpp"
#include "core/format.hpp"

namespace gnomon::python {
namespace {

nb::object permute(nb::handle operand, const Dims& axes, const Placement& placement, nb::handle stream,
                   nb::handle out) {
  Call call("permute", placement, stream);
  const ConstView x = call.input("x", operand).permuted(axes);
  const View y = out.is_none() ? call.output(Spec::contiguous(x.dtype(), x.shape())) : call.output(out);
  if (y.shape() != x.shape())
    fail<ValueError>("permute: out has shape {}, but the result has shape {}", y.shape(), x.shape());
  if (y.dtype() != x.dtype()) fail<TypeError>("permute: out is {}, but x is {}", y.dtype(), x.dtype());
  return call.run([&] { copy(call.context(), x, y); });
}

}  // namespace

void bind_tensor(nb::module_& module) {
  const auto any = nb::arg().none();
  module.def("permute", permute, any, nb::arg(), nb::arg(), any, any);
}

}  // namespace gnomon::python
