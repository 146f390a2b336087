#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace gnomon::layout {

/// A matrix of cells whose columns are runs of the source, and whose rows are contiguous in the destination.
/// Distances are in bytes.
struct Transposition {
  std::int64_t cell_bytes = 0;
  const std::byte* source = nullptr;
  std::span<const std::int64_t> column_starts;
  /// From one cell of a column to the next.
  std::int64_t source_step = 0;
  std::byte* destination = nullptr;
  std::span<const std::int64_t> row_starts;
  /// The columns follow each other in the source without gaps.
  bool packed = false;
};

/// Moves the cells' bits. Nothing need be aligned.
void transpose_cells(int vector_bytes, const Transposition& matrix);

}  // namespace gnomon::layout
