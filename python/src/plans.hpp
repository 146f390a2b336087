#pragma once

#include <gnomon/plan.hpp>

#include "casters.hpp"
#include "core/geometry.hpp"

namespace gnomon::python {

/// True if there is a plan, and it writes an output like this one.
inline bool suits(const BasicPlan* plan, const Spec& output) {
  return plan != nullptr && plan->output().dtype == output.dtype && same_layout(plan->output(), output);
}

/// Planning may compile a kernel, so other threads run meanwhile.
template <class Plan, class... Arguments>
Plan planned(const Arguments&... arguments) {
  const nb::gil_scoped_release released;
  return Plan(arguments...);
}

}  // namespace gnomon::python
