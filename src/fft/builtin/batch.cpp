#include "fft/builtin/batch.hpp"

namespace gnomon::fft::builtin {
namespace {

std::int64_t parts_of(const Region& region) { return is_complex(region.spec.dtype) ? 2 : 1; }

Dims scalar_strides(const Region& region) {
  Dims strides = region.spec.strides;
  for (std::int64_t& stride : strides) stride *= parts_of(region);
  return strides;
}

Lines lines_of(const Region& region, std::int64_t axis) {
  return {.place = region.place,
          .extent = region.spec.shape[axis],
          .stride = scalar_strides(region)[axis],
          .parts = parts_of(region)};
}

bool holds(const Region& region, Dtype dtype) { return region.spec.dtype == dtype && !region.spec.conjugate; }

}  // namespace

std::optional<Batch> Batch::of(const Pass& pass) {
  if (pass.axes.size() != 1 || pass.prolog != nullptr || pass.epilog != nullptr ||
      !holds(pass.input, pass.input_dtype()) || !holds(pass.output, pass.output_dtype())) {
    return std::nullopt;
  }
  const std::int64_t axis = pass.axes[0];
  return Batch{.precision = pass.precision,
               .transform = {.kind = pass.kind, .direction = pass.direction, .length = pass.lengths[0]},
               .input = lines_of(pass.input, axis),
               .output = lines_of(pass.output, axis),
               .loops = layout::loops_over(pass.output.spec.shape,
                                           {scalar_strides(pass.output), scalar_strides(pass.input)}, {axis}),
               .windows = {.first = 0, .hop = pass.output.spec.shape[axis]},
               .scale = pass.scale};
}

std::optional<Batch> Batch::of(const LineFilter& filter) {
  const Dtype bin = complex_dtype(filter.precision);
  const Dtype sample = filter.real ? filter.precision : bin;
  if (!holds(filter.input, sample) || !holds(filter.spectrum, bin) || !holds(filter.output, sample))
    return std::nullopt;
  return Batch{.precision = filter.precision,
               .transform = {filter.real ? Kind::r2c : Kind::c2c, Direction::forward, filter.length},
               .back = Transform{filter.real ? Kind::c2r : Kind::c2c, Direction::inverse, filter.length},
               .input = lines_of(filter.input, filter.axis),
               .output = lines_of(filter.output, filter.axis),
               .spectrum = lines_of(filter.spectrum, filter.axis),
               .loops = layout::loops_over(
                   filter.output.spec.shape,
                   {scalar_strides(filter.output), scalar_strides(filter.input), scalar_strides(filter.spectrum)},
                   {filter.axis}),
               .windows = filter.windows.value_or(Windows{.first = 0, .hop = filter.length}),
               .scale = filter.scale};
}

Stretch Batch::read_by(std::int64_t window) const {
  const std::int64_t start = windows.first + window * windows.hop;
  const std::int64_t first = std::max<std::int64_t>(start, 0);
  const std::int64_t end = std::min(start + transform.input_count(), input.extent);
  return end > first ? Stretch{.first = first, .offset = first - start, .count = end - first} : Stretch{};
}

Stretch Batch::written_by(std::int64_t window) const {
  const std::int64_t first = window * windows.hop;
  return {
      .first = first, .offset = result_count() - windows.hop, .count = std::min(windows.hop, output.extent - first)};
}

}  // namespace gnomon::fft::builtin
