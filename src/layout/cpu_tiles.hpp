#pragma once

#include <optional>

#include "layout/cpu_run.hpp"
#include "layout/cpu_transpose.hpp"

namespace gnomon::layout {

/// A permutation seen as many matrices of cells, whose rows are runs of the destination and whose columns are runs of
/// the source. Each is moved in tiles that fit the cache.
class TiledCopy {
 public:
  /// Empty when going through the destination in order reads the source well enough.
  static std::optional<TiledCopy> plan(const CopyProblem& problem, CpuCopyMethod method);

  void operator()(const Context& context, const void* source, void* destination) const;

 private:
  TiledCopy(const CopyProblem& problem, CpuCopyMethod method, std::int64_t cell, Loops loops);
  void copy_tile(std::int64_t index, const std::byte* source, std::byte* destination) const;
  void copy_through_buffer(const Transposition& tile) const;

  RunWriter writer_;
  int vector_bytes_;
  /// The elements that are neighbours on both sides, and so move together.
  std::int64_t cell_;
  /// The loops along a row and along a column.
  Loops across_;
  Loops down_;
  std::int64_t width_;
  std::int64_t height_;
  std::int64_t tile_width_;
  std::int64_t tile_height_;
  /// Over the tiles of all the matrices. Operands 2 and 3 count columns and rows.
  Loops tiles_;
  /// A tile goes through a buffer, from which writer_ takes its rows.
  bool buffered_;
};

}  // namespace gnomon::layout
