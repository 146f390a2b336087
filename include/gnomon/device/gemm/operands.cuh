#pragma once

// What a PipelinedGemm reads. The host makes it, with <gnomon/gemm_operands.hpp>.

#include <gnomon/device/gemm/matrices.cuh>

namespace gnomon::device {
namespace detail {

/// A bulk copy brings this many lines of this many bytes.
inline constexpr int box_lines = 64;
inline constexpr int box_line_bytes = 128;

/// A batch of matrices in global memory.
struct alignas(128) GemmSource {
  /// A CUtensorMap over (place in line, line, member), where bulk copies will be used.
  unsigned long long map[16];
  const void* data;
  long long leading;
  /// Zero if the members are all one matrix.
  long long member_stride;
  int rows;
  int columns;
  int members;
  int form;
};

/// What a kernel can check of how its operand was described, as a launch checks no more than the size.
GNOMON_HOST_DEVICE constexpr int form_of(int element_bytes, Order order) {
  return 2 * element_bytes + (order == Order::row_major ? 1 : 0);
}

struct GemmSources {
  GemmSource a;
  GemmSource b;
};

}  // namespace detail

/// Which part of the product a block works on: a row and a column of M x N tiles, and the operands' members.
struct GemmPlace {
  unsigned tile_row;
  unsigned tile_column;
  unsigned member_a = 0;
  unsigned member_b = 0;
};

}  // namespace gnomon::device
