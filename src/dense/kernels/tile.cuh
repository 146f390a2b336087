#pragma once

// How a warp's matrices lie in shared memory: as in dense global memory, with gaps that spread them over the banks.

#include <dense/kernels/basics.cuh>

namespace gnomon::kernels::dense {

inline constexpr unsigned piece_bytes = 16;

GNOMON_HOST_DEVICE constexpr long long magnitude(long long stride) { return stride < 0 ? -stride : stride; }

struct Tile {
  unsigned members;
  unsigned height;
  unsigned width;
  bool by_rows;
  /// A gap of `gap` elements follows each `run`, which is what neighbouring threads lie apart by.
  unsigned run;
  unsigned gap;

  GNOMON_HOST_DEVICE constexpr Tile(int rows, int columns, bool lies_by_rows, int team_size, unsigned element_bytes)
      : members(32 / team_size),
        height(rows),
        width(columns),
        by_rows(lies_by_rows),
        run(by_rows && team_size > 1 ? width : height * width),
        gap(run * element_bytes % (2 * piece_bytes) == 0 ? piece_bytes / element_bytes : 0) {}

  /// For `columns` at a time of an array.
  GNOMON_HOST_DEVICE constexpr Tile(const Layout& layout, int columns, int team_size, unsigned element_bytes)
      : Tile(layout.rows, smaller(columns, layout.columns), magnitude(layout.column) <= magnitude(layout.row),
             team_size, element_bytes) {}

  [[nodiscard]] GNOMON_HOST_DEVICE constexpr unsigned size() const { return members * height * width; }
  /// Of the element that is at `index` in dense memory.
  [[nodiscard]] GNOMON_HOST_DEVICE constexpr unsigned place(unsigned index) const { return index + index / run * gap; }
  [[nodiscard]] GNOMON_HOST_DEVICE constexpr unsigned place(unsigned member, unsigned i, unsigned j) const {
    if (by_rows && run == width) return (member * height + i) * (run + gap) + j;
    return member * (run + gap) + (by_rows ? i * width + j : j * height + i);
  }
  [[nodiscard]] GNOMON_HOST_DEVICE constexpr unsigned row_of(unsigned index) const {
    return by_rows ? index / width % height : index % height;
  }
  [[nodiscard]] GNOMON_HOST_DEVICE constexpr unsigned column_of(unsigned index) const {
    return by_rows ? index % width : index / height % width;
  }

  /// True if the warp's part of the array is one aligned block of whole pieces.
  [[nodiscard]] GNOMON_HOST_DEVICE constexpr bool is_one_block(const Layout& layout, unsigned element_bytes) const {
    return layout.is_aligned && layout.member == height * width && layout.columns == static_cast<int>(width) &&
           size() * element_bytes % piece_bytes == 0 && (height == 1 || layout.row == (by_rows ? width : 1)) &&
           (width == 1 || layout.column == (by_rows ? 1 : height));
  }
};

}  // namespace gnomon::kernels::dense
