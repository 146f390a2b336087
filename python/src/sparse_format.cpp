#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <gnomon/sparse/format.hpp>

#include "bindings.hpp"

namespace gnomon::python {
namespace {

using sparse::Format;
using sparse::Level;
namespace formats = sparse::formats;

/// A Level's fields in order, with those of its expression first.
using LevelFields = std::tuple<int, int, int, int, bool, bool, int, int>;

Format format_of(std::vector<std::string> dimensions, const std::vector<LevelFields>& given, std::string name) {
  std::vector<Level> levels;
  levels.reserve(given.size());
  for (const auto& [dimension, operation, operand, kind, is_unique, is_ordered, bits, count] : given) {
    levels.push_back({{dimension, static_cast<sparse::Expression::Operation>(operation), operand},
                      static_cast<sparse::LevelKind>(kind),
                      is_unique,
                      is_ordered,
                      bits,
                      count});
  }
  return {std::move(dimensions), std::move(levels), std::move(name)};
}

std::vector<LevelFields> fields_of(const Format& format) {
  std::vector<LevelFields> all;
  for (const auto& [expression, kind, is_unique, is_ordered, bits, count] : format.levels()) {
    all.emplace_back(expression.dimension, static_cast<int>(expression.operation), expression.operand,
                     static_cast<int>(kind), is_unique, is_ordered, bits, count);
  }
  return all;
}

formats::Order order_of(bool left) { return left ? formats::Order::left : formats::Order::right; }

}  // namespace

void bind_sparse_format(nb::module_& module) {
  nb::class_<Format>(module, "SparseFormat")
      .def("__init__", initialiser(format_of))
      .def_prop_ro("name", &Format::name)
      .def_prop_ro("dimensions", &Format::dimensions)
      .def_prop_ro("levels", fields_of)
      .def("text", &Format::text)
      .def("to_levels", &Format::to_levels)
      .def("to_dimensions", &Format::to_dimensions)
      .def("level_extents", &Format::level_extents)
      .def_static("parse", &Format::parse)
      .def_static("named", [](std::string_view name) { return Format(formats::named(name)); })
      .def_static("dense", [](int rank, bool left) { return formats::dense(rank, order_of(left)); })
      .def_static("coo", formats::coo)
      .def_static("csr", formats::csr)
      .def_static("csc", formats::csc)
      .def_static("csf", formats::csf)
      .def_static("bsr", [](const Dims& block, bool left, int batch,
                            int dense) { return formats::bsr(block, order_of(left), batch, dense); })
      .def_static("bsc", [](const Dims& block, bool left, int batch,
                            int dense) { return formats::bsc(block, order_of(left), batch, dense); })
      .def_static("delta", formats::delta)
      .def_static("structured", formats::structured);
}

}  // namespace gnomon::python
