#include "layout/elementwise.hpp"

#include <bit>

#include "core/format.hpp"
#include "cuda/parallel_loads.hpp"

namespace gnomon::layout {

PackedIndexer pack_indexer(const Loops& loops, int operands) {
  const std::int64_t steps = step_count(loops);
  // The last block's spare threads count past the end, and must not pass 2^31 either.
  const bool wide = steps >= (std::int64_t{1} << 31) - (1 << 16);
  PackedIndexer packed{.type = text("Indexer<{}, {}, {}>", loops.size(), operands, wide), .words = {steps}};
  for (const Loop& loop : loops) {
    const auto extent = static_cast<std::uint64_t>(loop.extent);
    const std::uint64_t shift = wide ? 0 : std::bit_width(extent - 1);
    const std::uint64_t multiplier = wide ? 0 : (((std::uint64_t{1} << shift) - extent) << 32) / extent + 1;
    packed.words.push_back(loop.extent);
    packed.words.push_back(static_cast<std::int64_t>(multiplier | shift << 32));
    packed.words.insert(packed.words.end(), loop.strides.begin(), loop.strides.begin() + operands);
  }
  return packed;
}

ElementLaunch elementwise_launch(const std::string& name, const std::string& preamble, const std::string& operation,
                                 const Loops& loops, int operands, std::string_view arguments) {
  PackedIndexer indexer = pack_indexer(loops, operands);
  std::string code = text(R"(#include <layout/kernels/elementwise.cuh>
{}
using namespace gnomon::kernels;
extern "C" __global__ void __launch_bounds__(elementwise_threads) {}(const {} steps, const {} arguments) {{
  for_each_element<{}>(steps, arguments);
}}
)",
                          preamble, name, indexer.type, arguments, operation);
  return {
      .source = {.name = name, .code = std::move(code)},
      .blocks = divide_up(step_count(loops), std::int64_t{kernels::elementwise_threads} * kernels::elements_per_thread),
      .threads = kernels::elementwise_threads,
      .indexer = std::move(indexer)};
}

ElementFunction load(Device device, ElementLaunch launch) {
  auto kernel = cuda::ParallelLoads::load(device, std::exchange(launch.source, {}));
  return [kernel = std::move(kernel), launch = std::move(launch)](const Context& context,
                                                                  const kernels::ElementArguments& arguments) {
    if (launch.constants.empty()) {
      kernel.get()->launch(context, launch.blocks, launch.threads, {launch.indexer.words.data(), &arguments});
    } else {
      kernel.get()->launch(context, launch.blocks, launch.threads,
                           {launch.indexer.words.data(), launch.constants.data(), &arguments});
    }
  };
}

std::string element_type(const Spec& spec) {
  if (spec.alignment >= size_of(spec.dtype)) return cuda::device_type(spec.dtype);
  return text("gnomon::kernels::LooseComplex<{}>", cuda::device_type(real_dtype(spec.dtype)));
}

}  // namespace gnomon::layout
