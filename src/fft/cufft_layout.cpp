#include "fft/cufft_layout.hpp"

#include "core/tune.hpp"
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
  const auto line_bytes = static_cast<std::size_t>(pass.lengths[0]) * size_of(complex_dtype(pass.precision));
  const bool strided = from->stride != 1 || to->stride != 1;
  if (pass.axes.size() == 1 && strided && line_bytes > static_cast<std::size_t>(tune("strided", 32 << 10))) return std::nullopt;
  return CufftLayout{{pass.lengths.begin(), pass.lengths.end()}, batch[0].extent, std::move(*from), std::move(*to)};
}

}  // namespace gnomon::fft
