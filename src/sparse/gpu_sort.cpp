#include "core/format.hpp"
#include "core/geometry.hpp"
#include "cuda/device.hpp"
#include "sparse/kernels/sort.cuh"
#include "sparse/parallel.hpp"

namespace gnomon::sparse {
namespace {

template <class Task>
void run_on_tiles(const Context& context, const Task& task) {
  const cuda::DeviceScope scope(context.device());
  cuda::Kernel::load(context.device(), tile_kernel(Task::name))
      ->launch(context, divide_up(task.count, ops::tile_items), ops::block_threads, {&task});
}

}  // namespace

cuda::KernelSource tile_kernel(const char* name) {
  return {.name = text("gnomon_{}", name),
          .code = text(R"(#include <sparse/kernels/sort.cuh>
using namespace gnomon::kernels::sparse;
extern "C" __global__ void __launch_bounds__(block_threads) gnomon_{0}(const {0} task) {{ run_block(task); }}
)",
                       name)};
}

void gpu_sum_before_each(const Context& context, const View& items) {
  ops::SumTiles task{indices_of(items), items.size(), nullptr, nullptr};
  Array totals;
  if (task.count > ops::tile_items) {
    totals = empty(context, Dtype::int64, {divide_up(task.count, ops::tile_items)});
    task.totals = totals.data<Long>();
    run_on_tiles(context, task);
    gpu_sum_before_each(context, totals);
    task.starts = std::exchange(task.totals, nullptr);
  }
  run_on_tiles(context, task);
}

void gpu_sort_by_bits(const Context& context, Array& keys, Array& origins, int low, int high) {
  const std::int64_t count = keys.size();
  Array other_keys = empty(context, keys.spec());
  Array other_origins = empty(context, origins.spec());
  const Array tallies = empty(context, Dtype::int64, {divide_up(count, ops::tile_items) * ops::block_threads});
  while (low < high) {
    const auto bits = static_cast<int>(divide_up(high - low, divide_up(high - low, ops::digit_bits)));
    const ops::SortPass pass{
        keys.data<ops::Word>(),       indices_of(origins),      count, low, (1U << bits) - 1, tallies.data<Long>(),
        other_keys.data<ops::Word>(), indices_of(other_origins)};
    run_on_tiles(context, ops::TallyDigits{pass});
    gpu_sum_before_each(context, tallies.sliced(0, 0, divide_up(count, ops::tile_items) << bits));
    run_on_tiles(context, ops::MoveByDigits{pass});
    std::swap(keys, other_keys);
    std::swap(origins, other_origins);
    low += bits;
  }
}

}  // namespace gnomon::sparse
