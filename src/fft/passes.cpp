#include "fft/passes.hpp"

#include "fft/repack.hpp"

namespace gnomon::fft {
namespace {

/// Passes that hold only their axes, lengths and kind, in the order in which they run.
std::vector<Pass> split(const Pass& transform, std::size_t max_axes) {
  std::vector<Pass> passes;
  for (std::size_t end = transform.axes.size(); end > 0;) {
    const std::size_t begin = end - std::min(end, max_axes);
    Pass& pass = passes.emplace_back();
    pass.kind = end == transform.axes.size() ? transform.kind : Kind::c2c;
    pass.direction = transform.direction;
    pass.precision = transform.precision;
    pass.axes = Dims(transform.axes.begin() + begin, transform.axes.begin() + end);
    pass.lengths = Dims(transform.lengths.begin() + begin, transform.lengths.begin() + end);
    end = begin;
  }
  if (transform.kind == Kind::c2r) std::ranges::reverse(passes);
  return passes;
}

/// Where the spectrum lies between passes.
Region intermediate(ScheduleBuilder& builder, const Pass& transform) {
  const Dtype dtype = complex_dtype(transform.precision);
  if (transform.kind == Kind::c2r) {
    Dims shape = transform.input_shape();
    shape[transform.axes.back()] = transform.input.spec.shape[transform.axes.back()];
    const Spec& input = transform.input.spec;
    if (transform.input_is_scratch && input.dtype == dtype && input.shape == shape) return transform.input;
    return builder.temporary(dtype, shape, transform.output.spec.axis_order());
  }
  const Spec& output = transform.output.spec;
  // A narrow output will do when nothing is scaled: no value on the way is larger than the result's largest.
  if (transform.epilog == nullptr && (output.dtype == dtype || transform.scale == 1)) return transform.output;
  return builder.temporary(dtype, output.shape, output.axis_order());
}

}  // namespace

Pass simplified(Pass transform) {
  const Dims axes = std::exchange(transform.axes, {});
  const Dims lengths = std::exchange(transform.lengths, {});
  const auto keep = [&](std::ptrdiff_t i) {
    transform.axes.push_back(axes[i]);
    transform.lengths.push_back(lengths[i]);
  };
  const auto last = std::ssize(axes) - 1;
  const bool halved = transform.kind != Kind::c2c;
  for (const std::int64_t axis : transform.output.spec.axis_order()) {
    const auto i = std::ranges::find(axes, axis) - axes.begin();
    if (i <= last && lengths[i] > 1 && (!halved || i != last)) keep(i);
  }
  if (halved || transform.axes.empty()) keep(last);
  return transform;
}

void add_passes(ScheduleBuilder& builder, const Provider& provider, const Pass& transform) {
  if (transform.axes.size() <= provider.max_axes()) {
    add_pass(builder, provider, transform);
    return;
  }
  const WorkspaceLayout before = builder.workspace();
  const Region between = intermediate(builder, transform);
  std::vector<Pass> passes = split(transform, provider.max_axes());
  passes.front().prolog = transform.prolog;
  passes.back().epilog = transform.epilog;
  passes.back().scale = transform.scale;

  Region current = transform.input;
  bool is_scratch = transform.input_is_scratch;
  for (Pass& pass : passes) {
    // Axes that are still to come stay unpadded, which spares transforming their zeros.
    Dims shape = current.spec.shape;
    for (const std::int64_t axis : pass.axes) shape[axis] = transform.output.spec.shape[axis];
    pass.input = current;
    pass.input_is_scratch = std::exchange(is_scratch, true);
    current = pass.output = &pass == &passes.back() ? transform.output : between.corner(shape);
    add_pass(builder, provider, pass);
  }
  builder.workspace().release_since(before);
}

void add_transform(ScheduleBuilder& builder, const Pass& transform, std::string_view forced) {
  const Pass simple = simplified(transform);
  add_passes(builder, *choose_provider(builder.operation(), simple, forced).provider, simple);
}

}  // namespace gnomon::fft
