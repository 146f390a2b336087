#include "dense/repetition.hpp"

#include <gnomon/layout.hpp>

#include "core/log.hpp"
#include "dense/flag.hpp"

namespace gnomon::linalg::dense {
namespace {

IterationReport iterate(const Iteration& iteration, Frame frame) {
  const Context& context = *frame.context;
  Flag trouble(context.device());
  Flag unfinished(context.device());
  const Execution execution{trouble.address(), unfinished.address()};
  frame.extra = &execution;
  run_steps(iteration.begin, frame);
  for (int steps = 0;; ++steps) {
    run_steps(iteration.measure, frame);
    run_steps(iteration.judge, frame);
    context.synchronize();
    const bool is_done = !unfinished.was_raised();
    if (trouble.was_raised() || (!is_done && steps == iteration.most_steps)) return {steps, true};
    if (!is_done || iteration.improves_once_more) run_steps(iteration.improve, frame);
    if (is_done) return {steps + (iteration.improves_once_more ? 1 : 0), false};
  }
}

IterationReport iterate_unwatched(const Iteration& iteration, const Frame& frame) {
  if (!iteration.runs_unwatched) return {0, true};
  run_steps(iteration.begin, frame);
  for (int steps = 1; steps <= iteration.most_steps; ++steps) {
    run_steps(iteration.measure, frame);
    if (steps == iteration.most_steps) run_steps(iteration.judge, frame);
    run_steps(iteration.improve, frame);
  }
  return {iteration.most_steps, false};
}

bool may_wait(const Frame& frame) {
  return Execution::of(frame).statuses == nullptr || frame.context->device().is_cpu();
}

void publish(const Frame& frame, const char* operation, const IterationReport& report) {
  *Execution::of(frame).report = report;
  log(LogLevel::info, "{}: {} after {} steps", operation,
      report.fell_back  ? "fell back to the usual method"
      : may_wait(frame) ? "converged"
                        : "stopped",
      report.steps);
}

}  // namespace

void add_iteration(Work& work, const std::function<Iteration(Work&)>& build,
                   const std::function<void()>& add_fall_back) {
  work.begin_statuses();
  const auto built_for = [&](Work& whose) {
    const ScratchScope scope(work);
    return build(whose);
  };
  Work trial = work.apart();
  const Iteration watched = built_for(trial);
  const Iteration unwatched = watched.runs_unwatched && !work.on_cpu() ? built_for(work) : Iteration{};
  work.providers_used.merge(trial.providers_used);
  const std::vector<Step> fall_back = work.builder.collect(add_fall_back);

  Step whole{.description = "an iteration", .run = {}};
  whole.list("first", watched.begin);
  whole.list("measure", watched.measure);
  whole.list("judge", watched.judge);
  whole.list("improve", watched.improve);
  whole.list("if it stalls", fall_back);
  whole.run = [watched, unwatched, fall_back, operation = work.builder.operation()](const Frame& frame) {
    const IterationReport report = may_wait(frame) ? iterate(watched, frame) : iterate_unwatched(unwatched, frame);
    publish(frame, operation, report);
    if (report.fell_back) run_steps(fall_back, frame);
  };
  work.builder.add(std::move(whole));
}

void add_reported(Work& work, const std::function<void()>& add_step) {
  const Region progress = work.temporary(Dtype::int32, 1, 1);
  const std::vector<Step> zero = work.builder.collect([&] { work.builder.zero(progress); });
  const std::vector<Step> steps = work.builder.collect(add_step);
  work.builder.add({.description = steps.back().description,
                    .run = [zero, steps, progress, operation = work.builder.operation()](const Frame& frame) {
                      if (!may_wait(frame)) {
                        run_steps(steps, frame);
                        return;
                      }
                      Execution execution = Execution::of(frame);
                      execution.progress = reinterpret_cast<int*>(frame[progress.place]);
                      Frame watched = frame;
                      watched.extra = &execution;
                      run_steps(zero, watched);
                      run_steps(steps, watched);
                      const Array read = to_host(*frame.context, ConstView(execution.progress, progress.spec));
                      const int word = *read.data<std::int32_t>();
                      constexpr int fell_back = kernels::dense::Reports::fell_back;
                      publish(frame, operation, {word % fell_back, word >= fell_back});
                    }});
}

void add_attempt(Work& work, const std::function<void()>& add_quick, const std::function<void()>& add_sure) {
  const std::vector<Step> quick = work.builder.collect(add_quick);
  const std::vector<Step> sure = work.builder.collect(add_sure);
  Step whole{.description = "an attempt", .run = [quick, sure](const Frame& frame) {
               int unfinished = 0;
               const Execution execution{.unfinished = &unfinished};
               Frame trial = frame;
               trial.extra = &execution;
               run_steps(quick, trial);
               if (unfinished != 0) run_steps(sure, frame);
             }};
  whole.list("first", quick);
  whole.list("if that is in doubt", sure);
  work.builder.add(std::move(whole));
}

}  // namespace gnomon::linalg::dense
