#pragma once

// Moves a vector's worth of lines between any strides and rows.

#include <array>

#include "fft/builtin/rows.hpp"

namespace gnomon::fft::builtin {

/// Where the lines are, in scalars.
struct Panel {
  /// Of each lane's line. Lanes that have no line of their own repeat another's.
  std::array<std::int64_t, max_lanes> starts{};
  std::int64_t stride = 0;
  /// Scalars in an element: 2 if it is complex.
  std::int64_t parts = 2;
  /// Each line is one element after the last.
  bool adjacent = false;
  /// How far on the memory is that will be wanted next.
  std::int64_t ahead = 0;
};

template <class T>
struct PanelMoves {
  /// Reads `count` elements of each line.
  static void gather(int vector_bytes, const Panel& panel, std::int64_t count, const T* lines, T* rows);
  static void scatter(int vector_bytes, const Panel& panel, std::int64_t count, const T* rows, T* lines, T scale);
};

}  // namespace gnomon::fft::builtin
