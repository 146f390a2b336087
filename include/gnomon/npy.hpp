#pragma once

#include <gnomon/core.hpp>
#include <string>

namespace gnomon::npy {

/// Reads a NumPy .npy file (format 1.0 to 3.0) of booleans, integers, floats or complex numbers into host memory,
/// in native byte order. A file in Fortran order keeps that order. Throws FileError, naming the file and the cause.
///
/// The limits are 64 axes and a header of 1 MiB. Structured, string, object and long double dtypes are refused. Memory
/// is taken only for data that the file really holds. Bytes after the array raise a warning. `path` may be a pipe.
GNOMON_API Array read(const std::string& path);

/// Writes an array, of any layout and device, as a .npy file. An existing file is replaced whole or not at all.
/// Throws TypeError for a dtype that the format lacks. An array on a GPU is read on the default stream.
GNOMON_API void write(const std::string& path, const ConstView& array);

}  // namespace gnomon::npy
