#pragma once

#include <gnomon/memory.hpp>

#include "casters.hpp"

namespace gnomon::python {

/// GPU memory from `source.lease(bytes, device, stream)`, which returns an address and a function that gives it back.
/// Unless `source.stream_ordered`, the stream is waited for first. It serves one call, on that call's thread.
std::shared_ptr<Allocator> python_allocator(nb::handle source, Device device);

}  // namespace gnomon::python
