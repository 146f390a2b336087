#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>

#include <gnomon/random.hpp>

#include "bindings.hpp"
#include "call.hpp"
#include "core/format.hpp"
#include "random/problem.hpp"

namespace gnomon::python {
namespace {

using random::Generator;
using random::Law;

Dtype usual_dtype(Law law, Dtype like) {
  if (law == Law::bits) return Dtype::uint32;
  if (law == Law::poisson) return Dtype::int64;
  return is_floating(like) ? like : Dtype::float64;
}

nb::object draw(Generator& generator, const random::Distribution& distribution, const std::optional<Dims>& shape,
                const std::optional<std::string>& dtype, nb::handle like, const Placement& placement, nb::handle stream,
                nb::handle out) {
  const Law law = random::law_of(distribution);
  const char* operation = name_of(law);
  Call call(operation, placement, stream);
  const std::optional<Dtype> wanted = dtype_from(dtype);
  View target;
  if (out.is_none()) {
    if (!shape) fail<TypeError>("{}: there is neither a shape nor out", operation);
    const Dtype chosen = wanted.value_or(usual_dtype(law, call.model("like", like)));
    random::check_dtype(law, chosen);
    target = call.output(Spec::contiguous(chosen, *shape, call.context().device()));
  } else {
    target = call.output(out);
    if (shape && *shape != target.shape())
      fail<ValueError>("{}: out has shape {}, but shape is {}", operation, target.shape(), *shape);
    if (wanted && *wanted != target.dtype())
      fail<TypeError>("{}: out is {}, but dtype is {}", operation, target.dtype(), *wanted);
  }
  return call.run([&] { generator.fill(call.context(), distribution, target); });
}

/// The plain directions, the scrambled ones or the constants.
nb::bytes sobol_table(int bits, std::size_t which, std::int64_t dimensions) {
  const random::SobolTables tables = random::sobol_tables(bits == 32 ? Dtype::uint32 : Dtype::uint64, dimensions);
  const ConstView table =
      std::array{tables.directions, tables.scrambled_directions, tables.scramble_constants}.at(which);
  return nb::bytes(table.data(), table.spec().bytes());
}

}  // namespace

void bind_random(nb::module_& module) {
  const auto any = nb::arg().none();
  const nb::arg one;
  nb::class_<random::Bits>(module, "Bits").def(nb::init<>());
  nb::class_<random::Uniform>(module, "Uniform").def(nb::init<double, double>());
  nb::class_<random::Normal>(module, "Normal").def(nb::init<double, double>());
  nb::class_<random::LogNormal>(module, "LogNormal").def(nb::init<double, double>());
  nb::class_<random::Poisson>(module, "Poisson").def(nb::init<double>());
  nb::class_<Generator>(module, "Generator")
      .def("__init__", [](Generator* self, std::uint64_t seed, std::uint64_t subsequence,
                          std::uint64_t block) { new (self) Generator({seed, subsequence, block}); })
      .def("position",
           [](const Generator& self) {
             const random::Position next = self.position();
             return std::tuple(next.seed, next.subsequence, next.block);
           })
      .def("draw", draw, one, any, any, one, one, any, any);
  module.def("sobol_table", sobol_table);
  module.attr("max_sobol_dimensions") = random::max_sobol_dimensions;
}

}  // namespace gnomon::python
