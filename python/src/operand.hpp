#pragma once

// The one importer: any package's array as a view of its memory.

#include <gnomon/view.hpp>

#include "package.hpp"

namespace gnomon::python {

struct Imported {
  /// The caller's array, or what its package put in its place.
  nb::object array;
  /// Keeps the view's memory exported.
  nb::object export_lock;
  View view;
  bool writable = true;
};

/// A package that orders its own arrays on streams needs no `stream`. Any other makes that stream wait for the array.
Imported import_operand(std::string_view operation, std::string_view name, const Package& package, nb::handle array,
                        Stream stream);

/// The same for an array that the package has just made for us, which needs no preparing.
Imported import_result(const Package& package, nb::object array, Dtype dtype, Stream stream);

}  // namespace gnomon::python
