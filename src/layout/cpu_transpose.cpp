#include "layout/cpu_transpose.hpp"

#include <algorithm>

#include "layout/shuffle.hpp"

namespace gnomon::layout {
namespace {

/// Calls `move(to, from)` for each cell.
template <class Move>
void for_each_cell(const Transposition& matrix, const Move move) {
  // A copy, so that stores cannot seem to change it.
  const auto [cell_bytes, source, column_starts, source_step, destination, row_starts, packed] = matrix;
  const std::int64_t columns = std::ssize(column_starts);
  const std::int64_t rows = std::ssize(row_starts);
  // No more columns are read side by side than a set of the cache holds.
  constexpr std::int64_t few = 8;
  if (columns < few && rows > columns) {
    for (std::int64_t column = 0; column < columns; ++column) {
      std::byte* const to = destination + column * cell_bytes;
      const std::byte* const from = source + column_starts[column];
#pragma GCC unroll 4
      for (std::int64_t row = 0; row < rows; ++row) move(to + row_starts[row], from + row * source_step);
    }
    return;
  }
  const std::int64_t strip = rows < few || columns < 2 * few ? columns : few;
  for (std::int64_t left = 0; left < columns; left += strip) {
    const std::int64_t right = std::min(left + strip, columns);
    for (std::int64_t row = 0; row < rows; ++row) {
      std::byte* const to = destination + row_starts[row];
      const std::byte* const from = source + row * source_step;
#pragma GCC unroll 4
      for (std::int64_t column = left; column < right; ++column)
        move(to + column * cell_bytes, from + column_starts[column]);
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

/// Takes apart packed columns, such as pixels, that are too short for squares. The compiler vectorises a constant step.
template <int CellBytes, int Rows>
void split_columns(int vector_bytes, const Transposition& matrix) {
  with_simd(vector_bytes, [&]<int> {
    const std::int64_t columns = std::ssize(matrix.column_starts);
    for (std::int64_t row = 0; row < Rows; ++row) {
      std::byte* const to = matrix.destination + matrix.row_starts[row];
      const std::byte* const from = matrix.source + matrix.column_starts[0] + row * CellBytes;
      for (std::int64_t i = 0; i < columns; ++i)
        std::memcpy(to + i * CellBytes, from + i * Rows * CellBytes, CellBytes);
    }
  });
}

/// For cells from the size of a Lane to just under twice that.
template <class Lane>
void move_small_cells(int vector_bytes, const Transposition& matrix) {
  // A larger square would not stay in registers.
  constexpr int widest = 16 * sizeof(Lane);
  const bool are_lanes = matrix.cell_bytes == sizeof(Lane) && matrix.source_step == sizeof(Lane);
  const std::size_t rows = matrix.row_starts.size();
  int square_bytes = std::min(vector_bytes, widest);
  while (square_bytes / sizeof(Lane) > std::min(matrix.column_starts.size(), rows)) square_bytes /= 2;
  if (are_lanes && matrix.packed && rows >= 2 && rows <= 4) {
    constexpr std::array split{split_columns<sizeof(Lane), 2>, split_columns<sizeof(Lane), 3>,
                               split_columns<sizeof(Lane), 4>};
    split[rows - 2](vector_bytes, matrix);
  } else if (are_lanes && square_bytes >= 16) {
    with_simd(square_bytes, [&]<int Bytes> {
      if constexpr (Bytes <= widest) move_in_squares<Vector<Lane, Bytes>>(matrix);
    });
  } else {
    move_in_pieces<sizeof(Lane)>(matrix);
  }
}

}  // namespace

void transpose_cells(int vector_bytes, const Transposition& matrix) {
  const std::int64_t bytes = matrix.cell_bytes;
  if (bytes >= 64) {
    with_simd(vector_bytes, [&]<int> { move_in_pieces<64>(matrix); });
  } else if (bytes >= 16) {
    move_in_pieces<16>(matrix);
  } else if (bytes >= 8) {
    move_small_cells<double>(vector_bytes, matrix);
  } else if (bytes >= 4) {
    move_small_cells<float>(vector_bytes, matrix);
  } else if (bytes >= 2) {
    move_small_cells<std::uint16_t>(vector_bytes, matrix);
  } else {
    move_small_cells<std::uint8_t>(vector_bytes, matrix);
  }
}

}  // namespace gnomon::layout
