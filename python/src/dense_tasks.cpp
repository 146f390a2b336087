// The options of the dense solvers. Enumerations come as their positions.

#include <nanobind/stl/variant.h>

#include <mutex>
#include <set>

#include "bindings.hpp"
#include "dense_task.hpp"

namespace gnomon::python {
namespace {

template <class Field>
using Passed = std::conditional_t<std::is_enum_v<Field>, std::uint8_t, Field>;

template <class Options, class... Fields>
void bind_options(nb::module_& module, const char* name) {
  const auto construct = [](Options* self, Passed<Fields>... fields) {
    new (self) Options{static_cast<Fields>(fields)...};
  };
  nb::class_<Options>(module, name)
      .def("__init__", construct, (static_cast<void>(sizeof(Fields)), nb::arg().none())...);
}

/// Cached plans keep the name.
const char* lasting(const std::string& name) {
  static std::mutex mutex;
  static auto* const names = new std::set<std::string>;
  const std::lock_guard lock(mutex);
  return names->insert(name).first->c_str();
}

}  // namespace

void bind_dense_tasks(nb::module_& module) {
  using namespace linalg;
  bind_options<SolveOptions, Method, Form, bool, bool>(module, "SolveTask");
  bind_options<InverseOptions, Method, bool>(module, "InverseTask");
  bind_options<DeterminantOptions, bool>(module, "DeterminantTask");
  bind_options<ConditionOptions, Method>(module, "ConditionTask");
  bind_options<LeastSquaresOptions, std::optional<double>>(module, "LeastSquaresTask");
  bind_options<CholeskyOptions, Triangle>(module, "CholeskyTask");
  bind_options<LuOptions, LuOptions::Permutation>(module, "LuTask");
  bind_options<LdlOptions>(module, "LdlTask");
  bind_options<QrOptions, QrOptions::Mode>(module, "QrTask");
  bind_options<EighOptions, bool, std::int64_t, std::optional<std::int64_t>, EighOptions::Pencil>(module, "EighTask");
  bind_options<EigOptions, bool>(module, "EigTask");
  bind_options<SvdOptions, SvdOptions::Vectors>(module, "SvdTask");
  bind_options<RandomizedSvdOptions, std::int64_t, std::int64_t, int, std::uint64_t>(module, "RandomizedSvdTask");
  bind_options<PolarOptions, bool, bool>(module, "PolarTask");

  nb::class_<DenseRequest>(module, "DenseRequest")
      .def("__init__", [](DenseRequest* self, const std::string& operation, const DenseTask& task, std::uint8_t kind,
                          bool upper, bool unit_diagonal, const std::string& provider) {
        const Structure structure{static_cast<Structure::Kind>(kind), upper ? Triangle::upper : Triangle::lower,
                                  unit_diagonal};
        new (self) DenseRequest{lasting(operation), task, structure, provider};
      });
}

}  // namespace gnomon::python
