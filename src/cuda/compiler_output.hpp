#pragma once

// What NVRTC and nvJitLink have in common.

#include "core/format.hpp"

namespace gnomon::cuda {

/// Reads a result through the pair of functions that NVRTC and nvJitLink have for each.
template <class Handle, class GetSize, class Get>
std::string fetch(Handle handle, GetSize get_size, Get get) {
  std::size_t size = 0;
  const bool sized = get_size(handle, &size) == 0;
  std::string result(size, '\0');
  if (!sized || (size > 0 && get(handle, result.data()) != 0))
    fail<LibraryError>("the compiler did not hand over its output");
  return result;
}

inline std::string without_terminator(const std::string& log) { return log.substr(0, log.find('\0')); }

/// Hopper's own instructions, such as wgmma, need the suffix.
inline std::string target_name(int architecture, bool specific) {
  return text("{}{}", architecture, specific && architecture == 90 ? "a" : "");
}

}  // namespace gnomon::cuda
