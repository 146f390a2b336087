#pragma once

#include "casters.hpp"

namespace gnomon::python {

/// Planning may compile a kernel, so other threads run meanwhile.
template <class Plan, class... Arguments>
Plan planned(const Arguments&... arguments) {
  const nb::gil_scoped_release released;
  return Plan(arguments...);
}

}  // namespace gnomon::python
