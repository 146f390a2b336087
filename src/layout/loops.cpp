#include "layout/loops.hpp"

#include <cstdlib>

namespace gnomon::layout {

Loops simplified(Loops loops) {
  std::erase_if(loops, [](const Loop& loop) { return loop.extent == 1; });
  std::ranges::stable_sort(loops, {}, [](const Loop& loop) { return std::abs(loop.strides[0]); });
  Loops merged;
  for (const Loop& loop : loops) {
    const auto continues = [&](std::int64_t inner, std::int64_t outer) {
      return inner * merged.back().extent == outer;
    };
    if (!merged.empty() && std::ranges::equal(merged.back().strides, loop.strides, continues)) {
      merged.back().extent *= loop.extent;
    } else {
      merged.push_back(loop);
    }
  }
  if (merged.empty()) merged.emplace_back();
  return merged;
}

Loops loops_over(const Dims& shape, std::initializer_list<Dims> strides, const Dims& without) {
  Loops loops;
  for (auto axis = std::ssize(shape) - 1; axis >= 0; --axis) {
    if (without.contains(axis)) continue;
    Loop& loop = loops.emplace_back(Loop{.extent = shape[axis]});
    std::ranges::transform(strides, loop.strides.begin(), [&](const Dims& operand) { return operand[axis]; });
  }
  return simplified(std::move(loops));
}

std::int64_t step_count(const Loops& loops) {
  std::int64_t count = 1;
  for (const Loop& loop : loops) count *= loop.extent;
  return count;
}

}  // namespace gnomon::layout
