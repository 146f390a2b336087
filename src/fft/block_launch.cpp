#include <cstring>

#include "core/format.hpp"
#include "fft/block.hpp"
#include "fft/block_shape.hpp"
#include "fft/hooks.hpp"
#include "fft/kernels/lines.cuh"

namespace gnomon::fft {
namespace {

struct Side {
  const Spec& spec;
  const Hook* hook = nullptr;
  /// It holds real samples rather than bins.
  bool real = false;
  bool bounded = false;
  std::int64_t start = 0;
};

struct Lines {
  const char* work;
  LineFft fft;
  std::int64_t axis;
  /// The output, the input and the spectrum, as the loops number them.
  std::array<Side, 3> sides;
  /// From one window to the next, or zero.
  std::int64_t hop;
  bool scaled;
};

layout::Loops loops_of(const Lines& lines) {
  const auto& [output, input, spectrum] = lines.sides;
  layout::Loops loops = layout::loops_over(
      output.spec.shape, {output.spec.strides, input.spec.strides, spectrum.spec.strides}, {lines.axis});
  if (lines.hop == 0) return loops;
  loops.push_back(
      {divide_up(output.spec.shape[lines.axis], lines.hop),
       {lines.hop * output.spec.strides[lines.axis], lines.hop * input.spec.strides[lines.axis], 0, lines.hop}});
  return layout::simplified(loops);
}

std::string access_of(const Lines& lines, const layout::Loops& loops, std::size_t operand) {
  const Side& side = lines.sides.at(operand);
  const bool contiguous = side.spec.strides[lines.axis] == 1;
  const bool starts_evenly =
      side.start % 2 == 0 && side.spec.alignment >= 2 * size_of(side.spec.dtype) &&
      std::ranges::all_of(loops, [&](const layout::Loop& loop) { return loop.strides.at(operand) % 2 == 0; });
  const bool paired = side.real && contiguous && starts_evenly && lines.fft.length % 2 == 0 && side.hook == nullptr;
  return text("{{{}, {}, {}, {}}}", contiguous, side.spec.conjugate, side.bounded, paired);
}

layout::ElementLaunch launch_of(const Lines& lines, const GpuProperties& gpu) {
  const auto& [output, input, spectrum] = lines.sides;
  const auto stride = [&](const Side& side) { return side.spec.strides[lines.axis]; };
  const layout::Loops loops = loops_of(lines);
  const bool side_by_side = loops[0].extent > 1 && std::abs(loops[0].strides[0]) < std::abs(stride(output));
  const BlockShape shape = choose_block_shape(lines.fft, side_by_side, gpu);
  const bool far = std::ranges::any_of(
      lines.sides, [&](const Side& side) { return std::abs(stride(side)) >= (1 << 30) / lines.fft.length; });

  layout::ElementLaunch launch{.source = {.name = text("gnomon_{}_{}", lines.work, lines.fft.length),
                                          .code = "#include <fft/kernels/lines.cuh>\n",
                                          .shared_bytes = shape.shared_bytes},
                               .blocks = divide_up(layout::step_count(loops), shape.ffts),
                               .threads = shape.threads,
                               .indexer = layout::pack_indexer(loops, 4)};
  add_hook_code(launch.source, HookRole::prolog, input.hook, input.spec.dtype);
  add_hook_code(launch.source, HookRole::epilog, output.hook, output.spec.dtype);
  launch.source.code +=
      text(R"(using namespace gnomon::kernels;
struct Config {{
  using Fft = gnomon::device::{}BlockFft<{}, {}, {}, gnomon::device::FftThreads::{}, {}>;
  using Output = {};
  using Input = {};
  using Spectrum = {};
  using Prolog = ::Prolog;
  using Epilog = ::Epilog;
  using Offset = {};
  static constexpr LineWork work = LineWork::{};
  static constexpr bool scaled = {};
  static constexpr LineAccess output() {{ return {}; }}
  static constexpr LineAccess input() {{ return {}; }}
  static constexpr LineAccess spectrum() {{ return {}; }}
}};
static_assert(Config::Fft::block_size == {} && Config::Fft::shared_memory_size == {});
extern "C" __global__ void __launch_bounds__(Config::Fft::block_size, {})
{}(const {} lines, const LineConstants constants, const ElementArguments arguments) {{
  transform_lines<Config>(lines, constants, arguments);
}}
)",
           lines.fft.real ? "Real" : "", cuda::device_type(lines.fft.precision), lines.fft.length, shape.ffts,
           shape.across ? "across" : "along", shape.max_points, layout::element_type(output.spec),
           layout::element_type(input.spec), layout::element_type(spectrum.spec), far ? "long long" : "int", lines.work,
           lines.scaled, access_of(lines, loops, 0), access_of(lines, loops, 1), access_of(lines, loops, 2),
           shape.threads, shape.shared_bytes, shape.resident_blocks, launch.source.name, launch.indexer.type);

  const kernels::LineConstants constants{.output_stride = stride(output),
                                         .input_stride = stride(input),
                                         .spectrum_stride = stride(spectrum),
                                         .output_extent = output.spec.shape[lines.axis],
                                         .input_extent = input.spec.shape[lines.axis],
                                         .output_start = output.start,
                                         .input_start = input.start,
                                         .prolog_data = input.hook != nullptr ? input.hook->data : nullptr,
                                         .epilog_data = output.hook != nullptr ? output.hook->data : nullptr};
  launch.constants.resize(sizeof constants / sizeof(std::int64_t));
  std::memcpy(launch.constants.data(), &constants, sizeof constants);
  return launch;
}

}  // namespace

layout::ElementLaunch block_launch(const Pass& pass, const GpuProperties& gpu) {
  return launch_of({.work = pass.direction == Direction::forward ? "forward" : "inverse",
                    .fft = {pass.precision, pass.lengths[0], pass.kind != Kind::c2c},
                    .axis = pass.axes[0],
                    .sides = {{{pass.output.spec, pass.epilog, pass.kind == Kind::c2r},
                               {pass.input.spec, pass.prolog, pass.kind == Kind::r2c, pass.is_padded()},
                               {pass.output.spec}}},
                    .hop = 0,
                    .scaled = pass.scale != 1},
                   gpu);
}

layout::ElementLaunch block_launch(const LineFilter& filter, const GpuProperties& gpu) {
  const bool windowed = filter.windows.has_value();
  const Windows windows = filter.windows.value_or(Windows{});
  return launch_of(
      {.work = filter.adds_odd_bins ? "odd_bins" : "filter",
       .fft = {filter.precision, filter.length, filter.real},
       .axis = filter.axis,
       .sides = {{{filter.output.spec, nullptr, filter.real, windowed, windowed ? windows.hop - filter.length : 0},
                  {filter.input.spec, nullptr, filter.real, windowed, windows.first},
                  {filter.spectrum.spec}}},
       .hop = windows.hop,
       .scaled = filter.scale != 1},
      gpu);
}

}  // namespace gnomon::fft
