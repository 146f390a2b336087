#pragma once

// What moving data between the GPUs of different processes needs.

#include <array>
#include <gnomon/context.hpp>

#include "core/shared.hpp"

namespace gnomon::cuda {

/// It tells GPUs apart across machines, whatever their numbers.
using Uuid = std::array<char, 16>;
GNOMON_SHARED Uuid uuid_of(Device device);

/// Page-locked host memory, or if there is no more of that, ordinary memory. Needs a DeviceScope.
GNOMON_SHARED std::shared_ptr<void> allocate_pinned(std::size_t bytes);

}  // namespace gnomon::cuda
