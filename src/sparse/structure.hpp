#pragma once

// All of a sparse tensor but its values.

#include <gnomon/sparse/tensor.hpp>

#include "sparse/parallel.hpp"

namespace gnomon::sparse {

struct Structure {
  struct Level {
    /// Contiguous. Positions are as the format defines them, and `segments` are the same as one list.
    LevelStorage storage;
    std::optional<Storage> segments{};
    /// Its positions, and the most that lie under one of the level above.
    std::int64_t count = 0;
    std::int64_t longest = 0;
  };

  /// With no levels yet.
  Structure(const Format& of_format, const Dims& of_shape, Dtype of_indices, Device on_device);

  [[nodiscard]] const FormatRecipe& recipe() const { return format.recipe(); }
  /// The positions above a level, which may be the one past the last.
  [[nodiscard]] std::int64_t parents(int level) const { return level == 0 ? 1 : levels[level - 1].count; }
  [[nodiscard]] std::int64_t stored() const { return parents(recipe().depth()); }
  [[nodiscard]] Dtype coordinate_dtype(int level) const;
  [[nodiscard]] ops::Indices segments(int level) const { return indices_of(levels[level].segments.value().view()); }
  [[nodiscard]] ops::Indices coordinates(int level) const {
    return indices_of(levels[level].storage.coordinates.value().view());
  }

  /// The positions under `parents(level)`, for a level that has as many under each. Throws ValueError past 2^62.
  [[nodiscard]] std::int64_t count_under(int level, std::int64_t each) const;
  /// The leading extents of a compressed level's arrays: those of the batch, if there is one.
  [[nodiscard]] Dims batch_shape() const { return {shape.begin(), shape.begin() + recipe().batch_levels}; }

  /// Calls `replace` on each array of the format's, and keeps what it returns.
  void replace_arrays(const std::function<Storage(const Storage&)>& replace);
  /// Brings the last three members up to date, once the levels are complete.
  void settle();

  Format format;
  Dims shape;
  Dtype index_dtype;
  Device device;
  std::vector<Level> levels;
  bool is_canonical = true;
  /// The least of its arrays' alignments, up to 16.
  std::size_t index_alignment = 16;
  ops::Shape kernel_shape;
  ops::Arrays arrays{};
};

/// What a Cursor reads: the structure, with any delta level as a compressed one.
struct Decoded {
  Decoded(const Context& context, const Structure& structure);
  /// `room` is on the context's device, and has `bytes_for(structure)`.
  Decoded(const Context& context, const Structure& structure, std::byte* room);

  static std::size_t bytes_for(const Structure& structure);
  static ops::Shape shape_for(const Structure& structure);

  ops::Shape shape;
  ops::Arrays arrays;
  Array memory;
};

/// Throws TypeError or ValueError.
std::shared_ptr<const Structure> validated(const Context& context, const Format& format, const Dims& shape,
                                           const std::vector<LevelStorage>& levels);

/// Checks the segments of the last level so far, whose positions and count are set. Returns the first fault's place.
std::optional<std::int64_t> measure_segments(const Context& context, Structure& structure, const ConstView& positions,
                                             std::int64_t members);

/// Contiguous, aligned, not conjugated and in `dtype`: the array itself, or a copy.
Storage plain(const Context& context, const Storage& array, Dtype dtype);

/// Throws ValueError unless the tensor is on the context's device.
void require_here(const Context& context, const char* operation, const char* name, const Tensor& tensor);

}  // namespace gnomon::sparse
