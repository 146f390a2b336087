#include "fft/filter_steps.hpp"

#include "core/geometry.hpp"
#include "fft/operands.hpp"
#include "fft/passes.hpp"
#include "fft/spectrum.hpp"

namespace gnomon::fft {
namespace {

bool is_real(const Filter& filter) { return !is_complex(filter.output.spec.dtype); }

Dims without(const Dims& axes, std::int64_t axis) {
  Dims others;
  std::ranges::remove_copy(axes, std::back_inserter(others), axis);
  return others;
}

/// Transforms along `axes`, calls `between` with the spectrum and the scale that it must apply, and transforms back.
bool add_round_trip(ScheduleBuilder& builder, const Filter& filter, const Dims& axes,
                    const std::function<bool(const Region&, double)>& between) {
  const Spec& output = filter.output.spec;
  const Dtype precision = working_precision(output.dtype);
  const Dtype bins = complex_dtype(precision);
  const bool in_output = output.dtype == bins && output.alignment >= size_of(bins);
  const Region spectrum = in_output ? filter.output : builder.temporary(bins, filter.h.spec.shape, output.axis_order());
  Pass pass{.kind = is_real(filter) ? Kind::r2c : Kind::c2c,
            .precision = precision,
            .input = filter.x,
            .output = spectrum,
            .axes = axes,
            .lengths = {}};
  for (const std::int64_t axis : axes) pass.lengths.push_back(output.shape[axis]);
  add_transform(builder, pass);

  double points = 1;
  for (const std::int64_t axis : filter.axes) points *= static_cast<double>(output.shape[axis]);
  if (!between(spectrum, 1 / points)) return false;

  if (is_real(filter)) pass.kind = Kind::c2r;
  pass.direction = Direction::inverse;
  pass.input = spectrum;
  pass.output = filter.output;
  pass.input_is_scratch = true;
  add_transform(builder, pass);
  return true;
}

/// A length that cannot be fused is a circular convolution, which one window of twice the length can hold.
bool add_as_convolution(ScheduleBuilder& builder, const LineFilter& filter) {
  const std::int64_t axis = filter.axis;
  const std::int64_t length = filter.length;
  LineFilter longer = filter;
  longer.length = next_window_length(2 * length - 1);
  longer.scale = filter.scale / static_cast<double>(longer.length);
  longer.windows = Windows{.first = length - longer.length, .hop = length};

  Dims shape = distinct_shape(filter.spectrum.spec);
  shape[axis] = filter.spectrum.spec.shape[axis];
  const Region h = filter.spectrum.corner(shape);
  // Preparing the taps costs several passes over them, so they must be few beside the signal.
  if (8 * h.spec.size() > filter.spectrum.spec.size() ||
      !may_fuse(builder.device(), {filter.precision, longer.length, filter.real}))
    return false;

  shape[axis] = longer.length;
  const Region taps = builder.temporary(filter.real ? filter.precision : complex_dtype(filter.precision), shape,
                                        filter.output.spec.axis_order());
  builder.zero(taps);
  add_transform(builder, {.kind = filter.real ? Kind::c2r : Kind::c2c,
                          .direction = Direction::inverse,
                          .precision = filter.precision,
                          .input = h,
                          .output = taps.sliced(axis, 0, length),
                          .axes = {axis},
                          .lengths = {length}});
  builder.copy("wrap the taps", taps.sliced(axis, 1, length - 1),
               taps.sliced(axis, longer.length - length + 1, length - 1));
  longer.spectrum = add_spectrum_of(builder, taps, longer);
  return add_fused(builder, longer);
}

bool try_fused(ScheduleBuilder& builder, const Filter& filter) {
  const Spec& output = filter.output.spec;
  const auto along = [&](std::int64_t axis, bool real, const Region& from, const Region& to, double scale) {
    return LineFilter{.precision = working_precision(output.dtype),
                      .real = real,
                      .input = from,
                      .spectrum = filter.h,
                      .output = to,
                      .axis = axis,
                      .length = output.shape[axis],
                      .scale = scale,
                      .windows = {}};
  };
  if (filter.axes.size() == 1) {
    const std::int64_t axis = filter.axes[0];
    const LineFilter lines =
        along(axis, is_real(filter), filter.x, filter.output, 1 / static_cast<double>(output.shape[axis]));
    return add_fused(builder, lines) || (builder.device().is_cuda() && add_as_convolution(builder, lines));
  }
  // The outermost axis is the one that plain transforms are slowest along.
  for (const std::int64_t axis : output.axis_order()) {
    if (!filter.axes.contains(axis) || (is_real(filter) && axis == filter.axes.back())) continue;
    if (!may_fuse(builder.device(), {working_precision(output.dtype), output.shape[axis], false})) continue;
    return add_round_trip(builder, filter, without(filter.axes, axis), [&](const Region& spectrum, double scale) {
      return add_fused(builder, along(axis, false, spectrum, spectrum, scale));
    });
  }
  return false;
}

}  // namespace

Dims varying_axes(const Filter& filter) {
  Dims axes = filter.axes;
  for (const std::int64_t axis : filter.axes) {
    const bool constant = filter.h.spec.shape[axis] == 1 || filter.h.spec.strides[axis] == 0;
    if (constant && axes.size() > 1 && !(is_real(filter) && axis == filter.axes.back())) axes = without(axes, axis);
  }
  return axes;
}

FilterChoice add_filter(ScheduleBuilder& builder, Filter filter, std::string_view forced) {
  filter.axes = varying_axes(filter);
  const auto multiply = [&](const Region& spectrum, double scale) {
    add_multiply(builder, spectrum, filter.h, scale);
    return true;
  };
  return add_fused_or_separate(
      builder, forced, builder.device().is_cpu() ? "the lines are too long or too few" : "the lines do not fit on chip",
      [&] { return try_fused(builder, filter); }, [&] { add_round_trip(builder, filter, filter.axes, multiply); });
}

}  // namespace gnomon::fft
