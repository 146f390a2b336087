#pragma once

#include "core/loader.hpp"

namespace gnomon::cuda {

/// Where a library of the CUDA toolkit is found, for each CUDA version that the driver can serve.
struct ToolkitLibrary {
  std::string name;
  std::string variable;
  std::string file;        ///< Without its version, such as "libcufft.so".
  int version_offset = 0;  ///< The file's version minus CUDA's.
  std::string package;     ///< On PyPI, such as "nvidia-cufft".
  std::string folder;      ///< Under nvidia/, in CUDA 12's packages.
  std::string symbol;
  std::function<std::string(const Library&)> check;
  int fixed_version = 0;  ///< Of the file, if CUDA's versions share it.
};

Library open_toolkit_library(const ToolkitLibrary& library);

/// For its tables, and as a sign of where its headers are.
const Library& curand_library();

}  // namespace gnomon::cuda
