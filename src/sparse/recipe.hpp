#pragma once

#include <gnomon/sparse/format.hpp>

#include "sparse/kernels/shape.cuh"

namespace gnomon::sparse {

namespace ops = kernels::sparse;

/// A format that is validated, with what follows from it.
struct FormatRecipe {
  std::vector<std::string> dimensions;
  std::vector<Level> levels;
  std::string name;
  /// But for what depends on a tensor: the widths and `overhangs`.
  ops::Shape shape{};
  /// The leading levels that are batches.
  int batch_levels = 0;

  [[nodiscard]] int depth() const { return shape.depth; }
  /// The last of the singleton levels that go with a level, or that level.
  [[nodiscard]] int chain_end(int level) const;
  /// True if a value may be there only to fill a place.
  [[nodiscard]] bool pads() const;
  [[nodiscard]] std::string expression_text(int level) const;
};

inline bool has_positions(const Level& level) {
  return level.kind == LevelKind::compressed || level.kind == LevelKind::delta;
}
inline bool has_coordinates(const Level& level) {
  return has_positions(level) || level.kind == LevelKind::singleton || level.kind == LevelKind::structured;
}

}  // namespace gnomon::sparse
