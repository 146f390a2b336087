#pragma once

#include <gnomon/view.hpp>

namespace gnomon::cuda {

/// Writes the CUtensorMap of a batch of row-major matrices, for boxes of 128-byte lines in the swizzle of that width.
/// The copy engine then rounds floats to TF32, and gives zeros past the edges.
void encode_tensor_map(void* map, const ConstView& batch, int box_lines);

}  // namespace gnomon::cuda
