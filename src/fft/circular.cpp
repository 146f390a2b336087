#include "fft/circular.hpp"

#include "core/geometry.hpp"
#include "fft/fused.hpp"
#include "fft/passes.hpp"

namespace gnomon::fft {
namespace {

/// The filter's impulse response, with its periodic continuation to negative times at the end of `length` samples.
Region add_wrapped_taps(ScheduleBuilder& builder, const LineFilter& filter, const Region& h, std::int64_t length) {
  const std::int64_t axis = filter.axis;
  const std::int64_t period = filter.length;
  Dims shape = h.spec.shape;
  shape[axis] = length;
  const Dtype dtype = filter.real ? filter.precision : complex_dtype(filter.precision);
  Region taps = builder.temporary(dtype, shape, filter.output.spec.axis_order());
  builder.zero(taps);
  add_transform(builder, {.kind = filter.real ? Kind::c2r : Kind::c2c,
                          .direction = Direction::inverse,
                          .precision = filter.precision,
                          .input = h,
                          .output = taps.sliced(axis, 0, period),
                          .axes = {axis},
                          .lengths = {period}});
  builder.copy("wrap the taps", taps.sliced(axis, 1, period - 1), taps.sliced(axis, length - period + 1, period - 1));
  return taps;
}

/// Runs `whole` on chip as two filters of half its length, by its even and by its odd bins.
bool add_by_halves(ScheduleBuilder& builder, const LineFilter& whole) {
  LineFilter half = whole;
  half.length = whole.length / 2;
  half.windows = Windows{.first = 0, .hop = half.length};
  for (const bool odd : {false, true}) {
    half.spectrum = whole.spectrum.sliced(whole.axis, odd ? 1 : 0, half.length);
    half.spectrum.spec.strides[whole.axis] *= 2;
    half.adds_odd_bins = odd;
    if (!add_fused(builder, half)) return false;
  }
  return true;
}

}  // namespace

bool add_as_convolution(ScheduleBuilder& builder, const LineFilter& filter) {
  LineFilter longer = filter;
  longer.length = next_window_length(2 * filter.length - 1);
  longer.scale = filter.scale / static_cast<double>(longer.length);
  longer.windows = Windows{.first = filter.length - longer.length, .hop = filter.length};
  const bool whole_fits = may_fuse(builder.device(), {filter.precision, longer.length, filter.real});
  // The first half's result waits in the output, which must not round it.
  const bool halves_fit = filter.output.spec.dtype == complex_dtype(filter.precision) &&
                          may_fuse(builder.device(), {filter.precision, longer.length / 2, false});

  Dims shape = distinct_shape(filter.spectrum.spec);
  shape[filter.axis] = filter.spectrum.spec.shape[filter.axis];
  const Region h = filter.spectrum.corner(shape);
  // Preparing the taps costs several passes over them, so they must be few beside the signal.
  if (8 * h.spec.size() > filter.spectrum.spec.size() || (!whole_fits && !halves_fit)) return false;

  longer.spectrum = add_spectrum_of(builder, add_wrapped_taps(builder, filter, h, longer.length), longer);
  if (!whole_fits) return add_by_halves(builder, longer);
  builder.allow_as_output(filter.input);
  return add_fused(builder, longer);
}

}  // namespace gnomon::fft
