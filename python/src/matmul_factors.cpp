// Making the factors that have a form of their own: 2:4 matrices, and those in scaled blocks.

#include <gnomon/linalg.hpp>

#include "bindings.hpp"
#include "call.hpp"
#include "core/geometry.hpp"
#include "matmul/compression.hpp"

namespace gnomon::python {
namespace {

using linalg::Structure;

nb::object prune(nb::handle operand, bool by_tiles, int axis, const Placement& placement, nb::handle stream,
                 nb::handle out) {
  Call call("prune_two_four", placement, stream);
  const ConstView x = call.input("the matrix", operand);
  const View y = out.is_none() ? call.output(dense_like(x.spec(), x.dtype(), x.device())) : call.output(out);
  const auto pruning = by_tiles ? linalg::Pruning::tile : linalg::Pruning::strip;
  return call.run([&] { linalg::prune_two_four(call.context(), x, y, pruning, axis); });
}

bool is_two_four(nb::handle operand, int axis, const Placement& placement, nb::handle stream) {
  Call call("is_two_four", placement, stream);
  const ConstView x = call.input("the matrix", operand);
  const nb::gil_scoped_release released;
  return linalg::is_two_four(call.context(), x, axis);
}

/// Returns the storage, an array of the operand's package so that it lives and dies as those do, and its structure.
nb::tuple compress(nb::handle operand, int axis, bool portable, const Placement& placement, nb::handle stream) {
  Call call("compress_two_four", placement, stream);
  const ConstView x = call.input("the matrix", operand);
  const linalg::StructuredSpec spec = linalg::two_four_spec(call.context(), x.spec(), axis, portable);
  const View storage = call.output(spec.array);
  return nb::make_tuple(call.run([&] { linalg::compress_two_four(call.context(), x, spec.structure, storage); }),
                        spec.structure);
}

nb::object expand(nb::handle storage, const Structure& structure, const Placement& placement, nb::handle stream) {
  Call call("expand_two_four", placement, stream);
  const linalg::StructuredView compressed(call.input("the storage", storage), structure);
  const View y = call.output(linalg::dense_spec(compressed.spec()));
  return call.run([&] { linalg::expand_two_four(call.context(), compressed, y); });
}

nb::list quantize(nb::handle operand, std::string_view dtype, int axis, const Placement& placement, nb::handle stream) {
  Call call("quantize_blocks", placement, stream);
  const ConstView x = call.input("x", operand);
  const linalg::BlockScaled<Spec> specs = linalg::quantized_specs(x.spec(), dtype_named(dtype), axis);
  const linalg::BlockScaled<View> out{call.output(specs.values), call.output(specs.scales)};
  call.run([&] { linalg::quantize_blocks(call.context(), x, out, axis); });
  return call.results();
}

nb::object dequantize(nb::handle given_values, nb::handle given_scales, int axis, const Placement& placement,
                      nb::handle stream, nb::handle out) {
  Call call("dequantize_blocks", placement, stream);
  const ConstView values = call.input("values", given_values);
  const ConstView scales = call.input("scales", given_scales);
  const View y = out.is_none() ? call.output(linalg::dequantized_spec(values.spec(), axis)) : call.output(out);
  return call.run([&] { linalg::dequantize_blocks(call.context(), values, scales, y, axis); });
}

}  // namespace

void bind_matmul_factors(nb::module_& module) {
  const auto any = nb::arg().none();
  const nb::arg one;
  nb::class_<Structure>(module, "Compressed")
      .def_prop_ro("dtype", [](const Structure& of) { return name_of(of.compression.dtype); })
      .def_prop_ro("shape", [](const Structure& of) { return linalg::dense_spec({{}, of}).shape; })
      .def(
          "__eq__",
          [](const Structure& of, nb::handle other) {
            return nb::isinstance<Structure>(other) && of == nb::cast<Structure>(other);
          },
          nb::arg().none())
      .def("__hash__", [](const Structure& of) { return 31 * of.compression.lines + of.compression.length; })
      .def_prop_ro("portable", [](const Structure& of) { return of.compression.architecture == 0; })
      .def("transposed", [](Structure of) {
        of.compression.along_rows = !of.compression.along_rows;
        return of;
      });
  module.def("prune_two_four", prune, any, one, one, one, any, any);
  module.def("is_two_four", is_two_four, any, one, one, any);
  module.def("compress_two_four", compress, any, one, one, one, any);
  module.def("expand_two_four", expand, one, one, one, any);
  module.def("quantize_blocks", quantize, any, one, one, one, any);
  module.def("dequantize_blocks", dequantize, any, any, one, one, any, any);
}

}  // namespace gnomon::python
