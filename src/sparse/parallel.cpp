#include "sparse/parallel.hpp"

#include <numeric>

#include "core/format.hpp"
#include "core/geometry.hpp"
#include "cuda/device.hpp"

namespace gnomon::sparse {

ops::Width width_of(Dtype dtype) {
  using enum ops::Width;
  switch (dtype) {
    case Dtype::int32: return int32;
    case Dtype::int16: return int16;
    case Dtype::int8: return int8;
    case Dtype::uint16: return uint16;
    case Dtype::uint8: return uint8;
    default: return int64;
  }
}

ops::Indices indices_of(const ConstView& array) { return {const_cast<void*>(array.data()), width_of(array.dtype())}; }

ops::Values values_of(const ConstView& array) {
  using enum ops::Number;
  const Dtype part = real_dtype(array.dtype());
  const ops::Number number = part == Dtype::boolean ? truth
                             : !is_floating(part)   ? integer
                             : part == Dtype::float4_e2m1
                                 ? float4
                                 : static_cast<ops::Number>(static_cast<int>(float64) -
                                                            static_cast<int>(Dtype::float64) + static_cast<int>(part));
  return {const_cast<void*>(array.data()), number, static_cast<int>(size_of(part)), is_complex(array.dtype()) ? 2 : 1};
}

std::string shape_code(const ops::Shape& shape) {
  std::string levels;
  for (const ops::LevelShape& level : std::span(shape.levels, shape.depth)) {
    levels += text("{{{{{}, Operation({}), {}}}, Kind({}), {}, Width({})}}, ", level.term.dimension,
                   static_cast<int>(level.term.operation), level.term.operand, static_cast<int>(level.kind),
                   level.count, static_cast<int>(level.width));
  }
  std::string sources;
  for (const ops::Source& source : std::span(shape.sources, shape.rank)) {
    sources += text("{{{}, {}, {}, {}, {}, {}}}, ", source.dimension, source.level, source.scale, source.other,
                    source.sign, source.is_other_a_level);
  }
  return text("static constexpr Shape shape() {{ return {{{}, {}, Width({}), {}, {{{}}}, {{{}}}}}; }}", shape.rank,
              shape.depth, static_cast<int>(shape.width), shape.overhangs, levels, sources);
}

cuda::KernelSource operation_kernel(const char* name, const ops::Shape* shape) {
  return {.name = text("gnomon_{}", name),
          .code = text(R"(#include <sparse/kernels/operations.cuh>
using namespace gnomon::kernels::sparse;
{1}
extern "C" __global__ void __launch_bounds__(block_threads) gnomon_{0}(const __grid_constant__ {0} operation, Long count, int each) {{
  operation.over({2}stretch_of_thread(count, each));
}}
)",
                       name, shape != nullptr ? text("struct Shaped {{ {} }};", shape_code(*shape)) : "",
                       shape != nullptr ? "Shaped{}, " : "")};
}

void launch_operation(const Context& context, const cuda::Kernel& kernel, std::int64_t count, const void* operation) {
  const cuda::DeviceScope scope(context.device());
  // A longer stretch shares a search among more items, once there are enough to fill the GPU.
  const auto each = static_cast<int>(std::clamp<std::int64_t>(count >> 19, 1, 16));
  kernel.launch(context, divide_up(count, std::int64_t{each} * ops::block_threads), ops::block_threads,
                {operation, &count, &each});
}

std::int64_t read_index(const Context& context, const ConstView& array, std::int64_t i) {
  if (array.device().is_cpu()) return indices_of(array)[i];
  const auto* element = static_cast<const std::byte*>(array.data()) + i * size_of(array.dtype());
  const Array read = gnomon::to_host(context, ConstView(element, Spec::contiguous(array.dtype(), {1}, array.device())));
  return indices_of(read)[0];
}

std::int64_t sum_before_each(const Context& context, const View& items) {
  if (context.device().is_cuda()) {
    gpu_sum_before_each(context, items);
  } else {
    const ops::Indices all = indices_of(items);
    const std::int64_t count = items.size();
    for (std::int64_t i = 0, sum = 0; i < count; ++i) all.set(i, std::exchange(sum, sum + all[i]));
  }
  return read_index(context, items, items.size() - 1);
}

}  // namespace gnomon::sparse
