#include "layout/copier.hpp"

#include <cstring>

#include "cuda/device.hpp"

namespace gnomon::layout {

CopyFunction plan_copy(const CopyProblem& problem) {
  if (problem.destination.device.is_cpu()) return plan_cpu_copy(problem);
  if (problem.is_verbatim() && problem.source.is_dense() && same_layout(problem.source, problem.destination)) {
    return [bytes = problem.source.bytes()](const Context& context, const void* source, void* destination) {
      cuda::copy_bytes(context, destination, source, bytes);
    };
  }
  return [launch = load(problem.destination.device, gpu_copy_launch(problem)), scale = problem.scale](
             const Context& context, const void* source, void* destination) {
    launch(context, {.destination = destination, .source = source, .scale = scale});
  };
}

void fill_with_zeros(const Context& context, void* memory, std::size_t bytes) {
  if (bytes == 0) return;
  if (context.device().is_cuda()) {
    cuda::zero_bytes(context, memory, bytes);
    return;
  }
  parallel_for(context.threads(), static_cast<std::int64_t>(bytes), 1 << 20,
               [&](std::int64_t begin, std::int64_t end, int) {
                 std::memset(static_cast<std::byte*>(memory) + begin, 0, static_cast<std::size_t>(end - begin));
               });
}

}  // namespace gnomon::layout
