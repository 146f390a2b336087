// Options and algorithms. Enumerations come as their numbers, which gnomon.linalg has looked up.

#include "matmul_request.hpp"

#include <nanobind/stl/map.h>
#include <nanobind/stl/vector.h>

#include "bindings.hpp"
#include "core/format.hpp"

namespace gnomon::python {
namespace {

using linalg::MatmulAlgorithm;
using linalg::Position;
using linalg::Structure;

/// `function` takes the values' bytes, their dtype, the first position and the step, and returns as many bytes.
linalg::Hook calling(nb::handle function) {
  // Plans copy this, and drop it, without the GIL.
  const std::shared_ptr<PyObject> kept(function.inc_ref().ptr(), [](PyObject* object) {
    const nb::gil_scoped_acquire held;
    Py_DECREF(object);
  });
  return {.form = linalg::Hook::Form::callable, .call = [kept](const View& values, Position first, Position step) {
            const nb::gil_scoped_acquire held;
            const auto numbers = [](Position at) { return nb::make_tuple(at.batch, at.row, at.column); };
            const std::size_t bytes = values.spec().bytes();
            const auto result = nb::cast<nb::bytes>(nb::handle(kept.get())(
                nb::bytes(values.data(), bytes), name_of(values.dtype()), numbers(first), numbers(step)));
            if (result.size() != bytes)
              throw ValueError("matmul: the epilog returned another number of values than it took");
            std::memcpy(values.data(), result.data(), bytes);
          }};
}

linalg::Hook custom_from(nb::handle given) {
  if (given.is_none()) return {};
  return nb::isinstance<nb::str>(given) ? linalg::Hook::expression(nb::cast<std::string>(given)) : calling(given);
}

template <class T>
T field(nb::handle record, const char* name) {
  if constexpr (std::is_enum_v<T>) {
    return static_cast<T>(nb::cast<int>(record.attr(name)));
  } else {
    return nb::cast<T>(record.attr(name));
  }
}

std::optional<Dtype> dtype_in(nb::handle record, const char* name) {
  return dtype_from(field<std::optional<std::string>>(record, name));
}

FactorForm form_from(nb::handle form) {
  return {field<std::optional<Structure>>(form, "compressed")
              .value_or(Structure{field<Structure::Kind>(form, "kind"), field<linalg::Triangle>(form, "triangle"),
                                  field<bool>(form, "unit_diagonal")}),
          field<bool>(form, "conjugate"), field<bool>(form, "reversed")};
}

linalg::MatmulOptions options_from(nb::handle request) {
  return {.activation = field<linalg::Activation>(request, "activation"),
          .keep_auxiliary = field<bool>(request, "keep_auxiliary"),
          .auxiliary_dtype = dtype_in(request, "auxiliary_dtype"),
          .auxiliary_amax = field<bool>(request, "auxiliary_amax"),
          .bias_gradient = field<linalg::BiasGradient>(request, "bias_gradient"),
          .epilog = custom_from(request.attr("custom")),
          .amax = field<bool>(request, "amax"),
          .block_scaling = field<bool>(request, "block_scaling"),
          .result_dtype = dtype_in(request, "result_dtype"),
          .arithmetic = field<linalg::Arithmetic>(request, "arithmetic"),
          .preferences = {.limit = field<int>(request, "limit"),
                          .reduction_schemes = field<std::uint32_t>(request, "reduction_schemes"),
                          .numerical_flags = field<std::uint64_t>(request, "numerical_flags"),
                          .max_waves = field<float>(request, "max_waves"),
                          .multiprocessors = field<int>(request, "multiprocessors")},
          .algorithm = field<std::optional<MatmulAlgorithm>>(request, "algorithm"),
          .provider = field<std::string>(request, "provider")};
}

void bind_algorithm(nb::module_& module) {
  const auto on = [](int device) { return device < 0 ? Context::cpu() : Context::cuda(device); };
  nb::class_<MatmulAlgorithm>(module, "MatmulAlgorithm")
      .def(nb::init<>())
      .def(nb::init<const MatmulAlgorithm&>())
      .def_rw("provider", &MatmulAlgorithm::provider)
      .def_ro("origin", &MatmulAlgorithm::origin)
      .def_ro("id", &MatmulAlgorithm::id)
      .def_rw("tile", &MatmulAlgorithm::tile)
      .def_rw("stages", &MatmulAlgorithm::stages)
      .def_rw("cluster_shape", &MatmulAlgorithm::cluster_shape)
      .def_rw("split_k", &MatmulAlgorithm::split_k)
      .def_rw("reduction_scheme", &MatmulAlgorithm::reduction_scheme)
      .def_rw("swizzling", &MatmulAlgorithm::swizzling)
      .def_rw("custom_option", &MatmulAlgorithm::custom_option)
      .def_rw("inner_shape", &MatmulAlgorithm::inner_shape)
      .def("__str__", [](const MatmulAlgorithm& algorithm) { return to_string(algorithm); })
      .def("save", [](const MatmulAlgorithm& algorithm, const std::string& path) { write_algorithm(path, algorithm); })
      .def("applicable_ids", [on](const MatmulAlgorithm& algorithm, int device,
                                  int limit) { return applicable_ids(on(device), algorithm, limit); })
      .def("capabilities", [on](const MatmulAlgorithm& algorithm, int device) {
        const auto [tiles, stages, numbers] = capabilities(on(device), algorithm);
        return nb::make_tuple(tiles, stages, numbers);
      });
  module.def("parse_algorithm",
             [](const nb::bytes& saved) { return linalg::parse_algorithm({saved.c_str(), saved.size()}); });
  module.def("read_algorithm", linalg::read_algorithm);
}

}  // namespace

void bind_matmul_request(nb::module_& module) {
  bind_algorithm(module);
  nb::class_<MatmulRequest>(module, "MatmulRequest").def("__init__", [](MatmulRequest* self, nb::handle request) {
    new (self) MatmulRequest{{form_from(request.attr("a")), form_from(request.attr("b"))},
                             options_from(request),
                             field<std::size_t>(request, "memory_limit"),
                             field<double>(request, "memory_share")};
  });
}

}  // namespace gnomon::python
