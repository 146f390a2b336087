#pragma once
#include <cstdlib>
#include <string>
namespace gnomon {
/// Reads a kernel parameter from GNOMON_TUNE_<name>, for sweeps.
inline long tune(const char* name, long value) {
  const char* set = std::getenv((std::string("GNOMON_TUNE_") + name).c_str());
  return set != nullptr ? std::atol(set) : value;
}
}  // namespace gnomon
