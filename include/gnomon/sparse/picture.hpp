#pragma once

#include <gnomon/sparse/tensor.hpp>

namespace gnomon::sparse {

struct SpyOptions {
  /// The most pixels along either side, from 16 to 8192.
  int size = 800;
  /// In degrees: how far a tensor of rank 3 is turned about the axis of its rows.
  double angle = 30;
};

/// Where the elements of a tensor of rank 1 to 3 are, as uint8 of (rows, columns, red green blue) in host memory.
/// A pixel is darker the more of them it covers. Zeros of padding are left out.
GNOMON_API Array spy(const Context& context, const Tensor& tensor, const SpyOptions& options = {});

/// Writes such a picture. An existing file is replaced whole or not at all.
GNOMON_API void write_png(const std::string& path, const ConstView& picture);

}  // namespace gnomon::sparse
