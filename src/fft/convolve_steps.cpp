#include "fft/convolve_steps.hpp"

#include <cmath>

#include "core/geometry.hpp"
#include "fft/fused.hpp"
#include "fft/operands.hpp"
#include "fft/passes.hpp"
#include "fft/spectrum.hpp"

namespace gnomon::fft {
namespace {

/// The least length of a circular convolution that agrees with the linear one on the part that is kept.
std::int64_t circular_length(const Convolution& convolution, std::size_t i) {
  const std::int64_t axis = convolution.axes[i];
  const std::int64_t full = convolution.x.spec.shape[axis] + convolution.kernel.spec.shape[axis] - 1;
  return std::max(convolution.starts[i] + convolution.output.spec.shape[axis], full - convolution.starts[i]);
}

/// `region` with the output's extents along the axes that are not convolved.
Region repeated(Region region, const Convolution& convolution) {
  Dims shape = convolution.output.spec.shape;
  for (const std::int64_t axis : convolution.axes) shape[axis] = region.spec.shape[axis];
  region.spec = broadcast_spec("convolve", "an operand", region.spec, shape);
  return region;
}

/// Sets the length and the windows that cost the least, or returns false if none can be fused.
bool choose_windows(const Convolution& convolution, Device device, LineFilter& filter) {
  // Longer transforms fall out of the nearest cache, or leave a multiprocessor too few blocks.
  constexpr double comfortable_bytes = 32 << 10;
  constexpr std::int64_t longest = 1 << 20;
  const std::int64_t count = convolution.output.spec.shape[filter.axis];
  const std::int64_t overlap = convolution.kernel.spec.shape[filter.axis] - 1;
  const std::int64_t start = convolution.starts[0];
  const auto sample_bytes = static_cast<double>(size_of(filter.precision) * (filter.real ? 1 : 2));
  double least_cost = HUGE_VAL;
  const auto consider = [&](std::int64_t length, std::int64_t hop) {
    if (hop < 1 || length > longest || !may_fuse(device, {filter.precision, length, filter.real})) return;
    const auto points = static_cast<double>(length);
    const double cost = static_cast<double>(divide_up(count, hop)) * points * (std::log2(points) + 8) *
                        (1 + 0.2 * std::max(std::log2(points * sample_bytes / comfortable_bytes), 0.0));
    if (cost >= least_cost) return;
    least_cost = cost;
    filter.length = length;
    filter.windows = Windows{.first = start + hop - length, .hop = hop};
  };
  consider(next_window_length(circular_length(convolution, 0)), count);
  // Hops of whole cache lines keep every window's stores aligned.
  for (std::int64_t length = device.is_cpu() ? 1024 : 256; length <= longest; length *= 2)
    consider(length, length - round_up(overlap, 32));
  return filter.windows.has_value();
}

bool try_overlap_save(ScheduleBuilder& builder, Convolution convolution) {
  if (convolution.axes.size() != 1) return false;
  const std::int64_t axis = convolution.axes[0];
  if (convolution.x.spec.shape[axis] < convolution.kernel.spec.shape[axis])
    std::swap(convolution.x, convolution.kernel);
  const Dtype dtype = convolution.output.spec.dtype;
  LineFilter filter{.precision = working_precision(dtype),
                    .real = !is_complex(dtype),
                    .input = repeated(convolution.x, convolution),
                    .spectrum = convolution.kernel,
                    .output = convolution.output,
                    .axis = axis,
                    .windows = {}};
  if (!choose_windows(convolution, builder.device(), filter)) return false;
  filter.scale = 1 / static_cast<double>(filter.length);
  filter.spectrum = add_spectrum_of(builder, convolution.kernel, filter);
  return add_fused(builder, filter);
}

void add_whole_transforms(ScheduleBuilder& builder, const Convolution& convolution) {
  const Spec& output = convolution.output.spec;
  const bool real = !is_complex(output.dtype);
  const Dims order = output.axis_order();
  Pass pass{.kind = real ? Kind::r2c : Kind::c2c,
            .precision = working_precision(output.dtype),
            .input = {},
            .output = {},
            .axes = convolution.axes,
            .lengths = {}};
  double points = 1;
  for (std::size_t i = 0; i < pass.axes.size(); ++i) {
    const std::int64_t least = circular_length(convolution, i);
    const bool halved = real && i + 1 == pass.axes.size();
    pass.lengths.push_back(halved ? 2 * next_fast_length(divide_up(least, 2)) : next_fast_length(least));
    points *= static_cast<double>(pass.lengths.back());
  }
  const auto padded = [&](Dims shape) {
    for (std::size_t i = 0; i < pass.axes.size(); ++i) shape[pass.axes[i]] = pass.lengths[i];
    return shape;
  };
  const auto spectrum_of = [&](const Region& signal) {
    Dims shape = padded(signal.spec.shape);
    pass.input = signal;
    for (const std::int64_t axis : pass.axes)
      pass.input.spec.shape[axis] = std::min(signal.spec.shape[axis], shape[axis]);
    if (real) shape[pass.axes.back()] = pass.lengths.back() / 2 + 1;
    pass.output = builder.temporary(complex_dtype(pass.precision), shape, order);
    add_transform(builder, pass);
    return pass.output;
  };
  const Region product = spectrum_of(repeated(convolution.x, convolution));
  const WorkspaceLayout before = builder.workspace();
  add_multiply(builder, product, repeated(spectrum_of(convolution.kernel), convolution), 1 / points);
  builder.workspace().release_since(before);

  if (real) pass.kind = Kind::c2r;
  pass.direction = Direction::inverse;
  pass.input = product;
  pass.input_is_scratch = true;
  pass.output = real ? builder.temporary(pass.precision, padded(output.shape), order) : product;
  add_transform(builder, pass);
  Region kept = pass.output;
  for (std::size_t i = 0; i < pass.axes.size(); ++i)
    kept = kept.sliced(pass.axes[i], convolution.starts[i], output.shape[pass.axes[i]]);
  builder.copy("crop", kept, convolution.output);
}

}  // namespace

FilterChoice add_convolution(ScheduleBuilder& builder, const Convolution& convolution, std::string_view forced) {
  return add_fused_or_separate(
      builder, forced,
      convolution.axes.size() > 1 ? "there is more than one axis" : "the operands are too long for overlap-save to pay",
      [&] { return try_overlap_save(builder, convolution); }, [&] { add_whole_transforms(builder, convolution); });
}

}  // namespace gnomon::fft
