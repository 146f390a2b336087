#pragma once

// Matrix Market and FROSTT files. See docs/sparse-files.md.

#include <gnomon/sparse/tensor.hpp>

namespace gnomon::sparse {

/// Reads a file, plain or gzip, as canonical COO in host memory: FROSTT if its name ends in .tns or .tns.gz, and
/// otherwise Matrix Market. Throws FileError, naming the file, the line and the cause. `path` may be a pipe.
/// With `threads` zero it uses as many as Context::cpu does.
GNOMON_API Tensor read(const std::string& path, int threads = 0);

/// Writes a tensor of any format, with gzip if the name ends in .gz. An existing file is replaced whole or not at all.
GNOMON_API void write(const Context& context, const std::string& path, const Tensor& tensor);

}  // namespace gnomon::sparse
