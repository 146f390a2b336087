#pragma once

#include "core/loader.hpp"

namespace gnomon::cuda {

/// nvJitLink. Throws LibraryError if it is missing.
const Library& linker_library();

/// A cubin from LTO-IR. Throws ValueError, with the log, for objects that do not link.
std::string link(const std::vector<std::string>& objects, int architecture);

}  // namespace gnomon::cuda
