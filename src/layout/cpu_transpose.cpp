#include "layout/cpu_transpose.hpp"

#include <algorithm>

#include "layout/shuffle.hpp"

namespace gnomon::layout {
namespace {

/// Calls `move(to, from)` for each cell, with the longer side in the inner loop.
template <class Move>
void for_each_cell(const Transposition matrix, const Move& move) {
  const std::int64_t columns = std::ssize(matrix.column_starts);
  const std::int64_t rows = std::ssize(matrix.row_starts);
  const auto move_cell = [&](std::int64_t row, std::int64_t column) {
    move(matrix.destination + matrix.row_starts[row] + column * matrix.cell_bytes,
         matrix.source + matrix.column_starts[column] + row * matrix.source_step);
  };
  if (rows >= std::min<std::int64_t>(columns, 8)) {
    for (std::int64_t column = 0; column < columns; ++column) {
      for (std::int64_t row = 0; row < rows; ++row) move_cell(row, column);
    }
  } else {
    for (std::int64_t row = 0; row < rows; ++row) {
      for (std::int64_t column = 0; column < columns; ++column) move_cell(row, column);
    }
  }
}

/// Moves cells of at least Piece bytes in pieces of that size, the last of which may overlap the one before.
template <int Piece>
void move_in_pieces(const Transposition& matrix) {
  const std::int64_t last = matrix.cell_bytes - Piece;
  if (last == 0) {
    for_each_cell(matrix, [](std::byte* to, const std::byte* from) { std::memcpy(to, from, Piece); });
    return;
  }
  for_each_cell(matrix, [last](std::byte* to, const std::byte* from) {
    for (std::int64_t at = 0; at < last; at += Piece) std::memcpy(to + at, from + at, Piece);
    std::memcpy(to + last, from + last, Piece);
  });
}

/// The last square along each side overlaps its neighbour rather than the edge.
template <class V>
void move_in_squares(const Transposition matrix) {
  constexpr std::int64_t side = lane_count<V>;
  constexpr std::int64_t cell_bytes = sizeof(V) / side;
  const std::int64_t columns = std::ssize(matrix.column_starts);
  const std::int64_t rows = std::ssize(matrix.row_starts);
  for (std::int64_t column = 0; column < columns; column += side) {
    const std::int64_t left = std::min(column, columns - side);
    const std::int64_t next = std::min(column + side, columns - side);
    for (std::int64_t row = 0; row < rows; row += side) {
      const std::int64_t top = std::min(row, rows - side);
      const std::byte* const from = matrix.source + top * cell_bytes;
      std::byte* const to = matrix.destination + left * cell_bytes;
      transpose_square<V>(
          [&](int i) {
            __builtin_prefetch(from + matrix.column_starts[next + i]);
            return from + matrix.column_starts[left + i];
          },
          [&](int i, const V& vector) { store_unaligned(to + matrix.row_starts[top + i], vector); });
    }
  }
}

/// Returns false if not even the narrowest square fits.
template <class Cell>
bool try_squares(int vector_bytes, const Transposition& matrix) {
  // A larger square would not stay in registers.
  constexpr int widest = 16 * sizeof(Cell);
  const std::size_t shorter_side = std::min(matrix.column_starts.size(), matrix.row_starts.size());
  while (vector_bytes > widest || vector_bytes / sizeof(Cell) > shorter_side) vector_bytes /= 2;
  if (vector_bytes < 16 || matrix.cell_bytes != sizeof(Cell) || matrix.source_step != sizeof(Cell)) return false;
  with_simd(vector_bytes, [&]<int Bytes> {
    if constexpr (Bytes <= widest) move_in_squares<Vector<Cell, Bytes>>(matrix);
  });
  return true;
}

}  // namespace

void transpose_cells(int vector_bytes, const Transposition& matrix) {
  const std::int64_t bytes = matrix.cell_bytes;
  if (bytes >= 64) {
    with_simd(vector_bytes, [&]<int> { move_in_pieces<64>(matrix); });
  } else if (bytes >= 16) {
    move_in_pieces<16>(matrix);
  } else if (bytes >= 8) {
    if (!try_squares<double>(vector_bytes, matrix)) move_in_pieces<8>(matrix);
  } else if (bytes >= 4) {
    if (!try_squares<float>(vector_bytes, matrix)) move_in_pieces<4>(matrix);
  } else if (bytes >= 2) {
    if (!try_squares<std::uint16_t>(vector_bytes, matrix)) move_in_pieces<2>(matrix);
  } else if (!try_squares<std::uint8_t>(vector_bytes, matrix)) {
    move_in_pieces<1>(matrix);
  }
}

}  // namespace gnomon::layout
