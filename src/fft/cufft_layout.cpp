#include "fft/cufft_layout.hpp"

#include "layout/loops.hpp"

namespace gnomon::fft {
namespace {

/// `distance` is absent for a single transform.
std::optional<CufftLayout::Side> side_of(const Pass& pass, const Spec& spec, std::optional<std::int64_t> distance) {
  CufftLayout::Side side;
  const std::int64_t innermost = pass.axes.back();
  side.stride = spec.shape[innermost] == 1 ? 1 : spec.strides[innermost];
  std::int64_t span = side.stride;
  for (auto i = std::ssize(pass.axes) - 1; i >= 0; --i) {
    const std::int64_t extent = spec.shape[pass.axes[i]];
    if (extent > 1 && spec.strides[pass.axes[i]] != span) return std::nullopt;
    side.extents.insert(side.extents.begin(), extent);
    span *= extent;
  }
  side.distance = distance.value_or(span);
  if (side.stride < 1 || side.distance < 1 || spec.alignment < size_of(complex_dtype(spec.dtype))) return std::nullopt;
  if (pass.kind != Kind::c2c && side.stride != 1) return std::nullopt;
  if (!is_complex(spec.dtype) && side.distance != span && side.distance % 2 != 0) return std::nullopt;
  return side;
}

}  // namespace

bool has_long_outer_lines(const Pass& pass) {
  constexpr std::size_t longest_bytes = 32 << 10;
  const auto is_outer = [](const Spec& spec, std::int64_t axis) {
    const std::int64_t stride = std::abs(spec.strides[axis]);
    for (int other = 0; other < spec.rank(); ++other) {
      if (spec.shape[other] > 1 && spec.strides[other] != 0 && std::abs(spec.strides[other]) < stride) return true;
    }
    return false;
  };
  for (std::size_t i = 0; i < pass.axes.size(); ++i) {
    const bool is_long =
        static_cast<std::size_t>(pass.lengths[i]) > longest_bytes / size_of(complex_dtype(pass.precision));
    if (is_long && (is_outer(pass.input.spec, pass.axes[i]) || is_outer(pass.output.spec, pass.axes[i]))) return true;
  }
  return false;
}

std::optional<CufftLayout> cufft_layout(const Pass& pass) {
  const Spec& output = pass.output.spec;
  const layout::Loops batch = layout::loops_over(output.shape, {output.strides, pass.input.spec.strides}, pass.axes);
  if (batch.size() > 1) return std::nullopt;
  const auto distance = [&](std::size_t operand) {
    return batch[0].extent > 1 ? std::optional(batch[0].strides.at(operand)) : std::nullopt;
  };
  auto from = side_of(pass, pass.input.spec, distance(1));
  auto to = side_of(pass, output, distance(0));
  if (!from || !to) return std::nullopt;
  if (pass.axes.size() == 1 && has_long_outer_lines(pass)) return std::nullopt;
  return CufftLayout{{pass.lengths.begin(), pass.lengths.end()}, batch[0].extent, std::move(*from), std::move(*to)};
}

bool gains_from_packed_output(const Pass& pass) {
  const std::optional<CufftLayout> layout = cufft_layout(pass);
  return !layout || (layout->output.stride != 1 && pass.lengths.back() >= long_line_points);
}

}  // namespace gnomon::fft
