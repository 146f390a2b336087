#include "fft/fused.hpp"

#include <bit>

#include "fft/block.hpp"
#include "fft/builtin/filter.hpp"
#include "fft/passes.hpp"

namespace gnomon::fft {
namespace {

bool add_fused_on_cpu(ScheduleBuilder& builder, const LineFilter& filter) {
  const Dtype samples = filter.real ? filter.precision : complex_dtype(filter.precision);
  const Spec& output = filter.output.spec;
  const bool writes_output = output.dtype == samples && output.alignment >= size_of(samples);
  LineFilter plain = filter;
  plain.input = builder.as_plain(filter.input, samples);
  plain.spectrum = builder.as_plain(filter.spectrum, complex_dtype(filter.precision));
  if (!writes_output) plain.output = builder.temporary(samples, output.shape, output.axis_order());
  std::optional<Step> step = build_builtin_filter(plain, builder);
  if (!step) return false;
  builder.add(std::move(*step));
  if (!writes_output) builder.copy("convert", plain.output, filter.output);
  return true;
}

}  // namespace

bool may_fuse(Device device, const LineFft& fft) {
  return device.is_cpu() || (fits_in_block(fft, gpu_properties(device.index())) && cuda::can_compile());
}

bool add_fused(ScheduleBuilder& builder, const LineFilter& filter) {
  if (!may_fuse(builder.device(), {filter.precision, filter.length, filter.real})) return false;
  if (builder.device().is_cpu()) return builder.attempt([&] { return add_fused_on_cpu(builder, filter); });
  builder.add(build_block_filter(filter));
  return true;
}

Region add_spectrum_of(ScheduleBuilder& builder, const Region& taps, const LineFilter& filter) {
  Dims shape = distinct_shape(taps.spec);
  shape[filter.axis] = taps.spec.shape[filter.axis];
  const Region distinct = taps.corner(shape);
  shape[filter.axis] = filter.real ? filter.length / 2 + 1 : filter.length;
  Region spectrum = builder.temporary(complex_dtype(filter.precision), shape, filter.output.spec.axis_order());
  // Our kernel pads as it loads, which spares two launches.
  const bool fits =
      builder.device().is_cuda() && may_fuse(builder.device(), {filter.precision, filter.length, filter.real});
  add_transform(builder,
                {.kind = filter.real ? Kind::r2c : Kind::c2c,
                 .precision = filter.precision,
                 .input = distinct,
                 .output = spectrum,
                 .axes = {filter.axis},
                 .lengths = {filter.length}},
                fits ? "block" : "");
  Dims repeated = filter.output.spec.shape;
  repeated[filter.axis] = shape[filter.axis];
  spectrum.spec = broadcast_spec(builder.operation(), "the taps", spectrum.spec, repeated);
  return spectrum;
}

std::int64_t next_window_length(std::int64_t length) {
  const auto power =
      static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(std::max<std::int64_t>(length, 16))));
  for (const std::int64_t eighths : {5, 6, 7}) {
    if (power / 8 * eighths >= length) return power / 8 * eighths;
  }
  return power;
}

}  // namespace gnomon::fft
