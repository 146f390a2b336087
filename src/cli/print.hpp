#pragma once

#include <gnomon/error.hpp>
#include <iostream>
#include <string_view>

namespace gnomon::cli {

/// Writes whole lines to standard output, or throws FileError.
inline void print(std::string_view lines) {
  std::cout << lines << (lines.ends_with('\n') ? "" : "\n") << std::flush;
  if (!std::cout) throw FileError("cannot write to standard output");
}

}  // namespace gnomon::cli
