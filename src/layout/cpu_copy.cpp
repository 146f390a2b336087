#include "layout/copier.hpp"
#include "layout/cpu_convert.hpp"

namespace gnomon::layout {

CopyFunction plan_cpu_copy(const CopyProblem& problem) {
  const auto to_bytes = static_cast<std::int64_t>(size_of(problem.destination.dtype));
  const auto from_bytes = static_cast<std::int64_t>(size_of(problem.source.dtype));
  return [=, loops = problem.loops(), convert = run_converter(problem.destination.dtype, problem.source.dtype),
          scaling = Scaling{problem.scale, problem.source.conjugate}](const Context& context, const void* source,
                                                                      void* destination) {
    const Offsets& step = loops.front().strides;
    for_each_run(context, loops, [&](const Offsets& at, std::int64_t count) {
      convert(static_cast<std::byte*>(destination) + at[0] * to_bytes, step[0],
              static_cast<const std::byte*>(source) + at[1] * from_bytes, step[1], count, scaling);
    });
  };
}

}  // namespace gnomon::layout
