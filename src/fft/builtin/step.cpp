#include "fft/builtin/step.hpp"

#include "core/format.hpp"
#include "fft/builtin/across_lines.hpp"
#include "fft/builtin/within_lines.hpp"

namespace gnomon::fft::builtin {
namespace {

template <template <class> class Method, class T>
Step step_for(const Batch& batch, Strategy strategy, ScheduleBuilder& builder) {
  auto method = std::make_shared<const Method<T>>(batch, strategy.vector_bytes);
  const std::int64_t tasks = method->task_count();
  const int most_threads = threads_at_work(batch, builder.threads());
  // Threads take a long line together when there are too few to go round, or a line each would overflow the caches.
  constexpr std::int64_t long_line = 1 << 17;
  constexpr std::int64_t huge_line = 1 << 21;
  const bool together =
      strategy.within_lines && method->task_size() >= (tasks < 2 * most_threads ? long_line : huge_line);
  const int threads = together ? most_threads : static_cast<int>(std::min<std::int64_t>(most_threads, tasks));
  const std::int64_t size = method->scratch_size(together ? threads : 1);
  const Place scratch = builder.workspace().reserve((together ? 1 : threads) * size * sizeof(T));

  const std::size_t footprint = method->footprint();
  auto run = [=, method = std::move(method)](const Frame& frame) {
    const Team<T> team{std::min(threads, frame.context->threads()), reinterpret_cast<T*>(frame[scratch])};
    if (together) {
      method->run(frame, 0, tasks, team);
      return;
    }
    team.share(tasks, method->task_size(), [&](std::int64_t begin, std::int64_t end, int worker) {
      method->run(frame, begin, end, {.threads = 1, .scratch = team.scratch + worker * size});
    });
  };
  return {.description = {}, .run = std::move(run), .footprint = footprint};
}

template <class T>
Step step_in(const Batch& batch, Strategy strategy, ScheduleBuilder& builder) {
  return (strategy.within_lines ? step_for<WithinLines, T> : step_for<AcrossLines, T>)(batch, strategy, builder);
}

}  // namespace

Step build_step(const std::string& what, const Batch& batch, Strategy strategy, ScheduleBuilder& builder) {
  Step step = (batch.precision == Dtype::float32 ? step_in<float> : step_in<double>)(batch, strategy, builder);
  step.description = text("built-in codelets: {}, with {}-byte vectors {} lines", what, strategy.vector_bytes,
                          strategy.within_lines ? "within" : "across");
  return step;
}

}  // namespace gnomon::fft::builtin
