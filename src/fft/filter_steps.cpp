#include "fft/filter_steps.hpp"

#include "fft/circular.hpp"
#include "fft/fused.hpp"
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

/// Along an axis where h is constant, the two transforms cancel.
Dims varying_axes(const Filter& filter) {
  Dims axes = filter.axes;
  for (const std::int64_t axis : filter.axes) {
    const bool constant = filter.h.spec.shape[axis] == 1 || filter.h.spec.strides[axis] == 0;
    const bool halved = is_real(filter) && axis == filter.axes.back();
    if (constant && !halved && axes.size() > 1) axes = without(axes, axis);
  }
  return axes;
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
    if (!add_fused(builder, lines)) return builder.device().is_cuda() && add_as_convolution(builder, lines);
    builder.allow_as_output(filter.x);  // A line is read whole before it is written.
    return true;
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
