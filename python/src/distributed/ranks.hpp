#pragma once

#include <gnomon/distributed.hpp>

#include "call.hpp"

namespace gnomon::python {

/// Runs the part of a call that takes its arrays in, so that a failure on one rank is one on all.
template <class Import>
void import_together(const distributed::Communicator& ranks, const char* operation, const Import& import) {
  const nb::gil_scoped_release released;
  ranks.agree(operation, [&] {
    const nb::gil_scoped_acquire held;
    import();
    return std::string();
  });
}

void bind_distributed_plans(nb::module_& module);
void bind_distributed_solvers(nb::module_& module);

}  // namespace gnomon::python
