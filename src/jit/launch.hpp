#pragma once

// What is checked before a launch. None of it needs a GPU.

#include <gnomon/jit.hpp>

#include "cuda/jit.hpp"

namespace gnomon::jit {

cuda::LaunchShape checked_shape(std::string_view name, const Launch& launch, const cuda::KernelLimits& limits);

void check_arguments(std::string_view name, Device device, std::span<const Parameter> parameters,
                     std::span<const Argument> arguments);

}  // namespace gnomon::jit
