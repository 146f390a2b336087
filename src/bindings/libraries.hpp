#pragma once

#include <string_view>

#include "core/loader.hpp"

namespace gnomon::bindings {

/// Opens a GPU library by its module's name. Throws LibraryError, or DeviceError in a build without CUDA.
Library open_gpu_library(std::string_view name);

}  // namespace gnomon::bindings
