#pragma once

// What a dense solver warns of, on one rank or on many.

#include "core/format.hpp"

namespace gnomon::linalg::dense {

/// The most that a pivot of LU may be, as a multiple of the matrix's norm.
constexpr int growth_limit(bool is_single) { return is_single ? 256 : 65536; }

inline std::string growth_warning(std::string_view matrix, bool is_single) {
  return text("LU is unstable for {}: a pivot grew past {} times its norm, so the result may be far off; use QR",
              matrix, growth_limit(is_single));
}

inline std::string condition_warning(std::string_view matrix, bool is_single) {
  return text("{} is singular to working precision: its condition number is past {}, so the result may be far off",
              matrix, is_single ? "2e6" : "1e15");
}

}  // namespace gnomon::linalg::dense
