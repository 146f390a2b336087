#pragma once

// The text that begins a .npy file: a Python dict of the dtype, the order and the shape.

#include <gnomon/spec.hpp>
#include <string>

namespace gnomon::npy {

inline constexpr std::string_view magic = "\x93NUMPY";

struct Header {
  Spec spec;             ///< In C or Fortran order.
  bool swapped = false;  ///< The file's byte order is not this machine's.
};

/// Throws an Error that gives the cause. The caller knows the file's name.
Header parse_header(std::string_view dictionary);

/// All that precedes the elements, from the magic string on. Throws TypeError for a dtype that the format lacks.
std::string format_header(Dtype dtype, const Dims& shape, bool fortran_order);

}  // namespace gnomon::npy
