#pragma once

#include "fft/builtin/transform.hpp"
#include "fft/line_filter.hpp"
#include "fft/provider.hpp"
#include "layout/loops.hpp"

namespace gnomon::fft::builtin {

/// The lines of one array.
struct Lines {
  Place place{};
  std::int64_t extent = 0;
  /// In scalars.
  std::int64_t stride = 0;
  std::int64_t parts = 2;

  [[nodiscard]] bool is_contiguous() const { return stride == parts; }
  template <class T>
  [[nodiscard]] T* in(const Frame& frame) const {
    return reinterpret_cast<T*>(frame[place]);
  }
};

/// `count` elements of a line from its element `first`, which are a transform's from its element `offset`.
struct Stretch {
  std::int64_t first = 0;
  std::int64_t offset = 0;
  std::int64_t count = 0;
};

/// All that the engine does: for each window of each line, a transform, and for a filter a product and the transform
/// back. Without overlap-save a line is one window, which is padded with zeros if the line is short.
struct Batch {
  /// The operands of `loops`.
  static constexpr std::size_t of_output = 0;
  static constexpr std::size_t of_input = 1;
  static constexpr std::size_t of_spectrum = 2;

  /// Each is empty if something would have to be converted, conjugated or hooked.
  static std::optional<Batch> of(const Pass& pass);
  static std::optional<Batch> of(const LineFilter& filter);

  [[nodiscard]] std::int64_t line_count() const { return layout::step_count(loops); }
  [[nodiscard]] std::int64_t window_count() const { return divide_up(output.extent, windows.hop); }
  /// What a window reads, with zeros around it, and what it writes.
  [[nodiscard]] Stretch read_by(std::int64_t window) const;
  [[nodiscard]] Stretch written_by(std::int64_t window) const;
  /// The elements that the last transform gives.
  [[nodiscard]] std::int64_t result_count() const { return back.value_or(transform).output_count(); }

  Dtype precision;
  Transform transform;
  /// Only for a filter, as is `spectrum`.
  std::optional<Transform> back{};
  Lines input;
  Lines output;
  Lines spectrum{};
  /// Over the lines, with strides in scalars.
  layout::Loops loops;
  Windows windows;
  double scale;
};

}  // namespace gnomon::fft::builtin
