#include <gnomon/fft/transform.hpp>

#include "core/format.hpp"
#include "core/geometry.hpp"
#include "fft/cufft_layout.hpp"
#include "fft/hooks.hpp"
#include "fft/operands.hpp"
#include "fft/passes.hpp"
#include "fft/problem.hpp"
#include "fft/repack.hpp"

namespace gnomon::fft {
namespace {

std::shared_ptr<const Schedule> schedule_for(const Problem& problem);

/// The problem as one pass, from operand 0 to operand 1.
Pass whole_pass(const Problem& problem) {
  // LTO-IR may touch any element, so it gets an input that the output does not overwrite.
  const bool in_place =
      problem.in_place && problem.prolog.form != Hook::Form::lto_ir && problem.epilog.form != Hook::Form::lto_ir;
  Pass pass{.kind = problem.kind,
            .direction = problem.direction,
            .precision = working_precision(problem.output.dtype),
            .input = {problem.input, {.buffer = in_place ? 1U : 0U}},
            .output = {problem.output, {.buffer = 1}},
            .axes = problem.axes,
            .lengths = problem.lengths,
            .scale = problem.scale,
            .prolog = problem.prolog ? &problem.prolog : nullptr,
            .epilog = problem.epilog ? &problem.epilog : nullptr};
  const Dims padded = pass.input_shape();
  for (const std::int64_t axis : pass.axes)
    pass.input.spec.shape[axis] = std::min(problem.input.shape[axis], padded[axis]);
  return pass;
}

/// Stands in for an input that is all padding.
Region repeated_zero(ScheduleBuilder& builder, const Pass& pass) {
  Region zero = builder.temporary(pass.input_dtype(), {}, {});
  builder.zero(zero);
  // An axis that is padded from 0 to 1 is no longer one of the pass's.
  Dims shape = pass.input_shape();
  std::ranges::replace(shape, 0, 1);
  zero.spec = broadcast_spec(builder.operation(), "zero", zero.spec, shape);
  return zero;
}

std::shared_ptr<const Schedule> build(const Problem& problem) {
  ScheduleBuilder builder(problem.operation(), problem.input.device, problem.threads);
  const Pass whole = whole_pass(problem);
  Pass pass = simplified(whole);
  const Choice choice = choose_provider(problem.operation(), pass, problem.provider);
  Spec& output = pass.output.spec;
  if (problem.any_output_order && choice.provider->name() == "cufft" && gains_from_packed_output(pass)) {
    output = canonical(Spec::ordered(output.dtype, output.shape, packed_order(pass), output.device));
  }
  builder.operand("input", problem.input, pass.is_in_place());
  builder.operand("output", output);
  if (output.size() > 0) {
    if (pass.input.spec.size() == 0) {
      pass.input = repeated_zero(builder, pass);
      pass.prolog = nullptr;
    }
    add_passes(builder, *choice.provider, pass);
  }
  return builder.finish(whole.describe(), std::string(choice.provider->name()), choice.reason,
                        [problem](std::span<const Spec> specs) {
                          Problem worse = problem;
                          worse.input = canonical(specs[0]);
                          worse.output = canonical(specs[1]);
                          worse.any_output_order = false;
                          if (worse.input.device.is_cuda()) {
                            require_usable(worse.operation(), HookRole::prolog, worse.prolog, worse.input);
                            require_usable(worse.operation(), HookRole::epilog, worse.epilog, worse.output);
                          }
                          return schedule_for(worse);
                        });
}

std::shared_ptr<const Schedule> schedule_for(const Problem& problem) {
  return cached<Schedule>(problem.key(), [&] { return build(problem); });
}

std::shared_ptr<const Schedule> schedule_for(const Context& context, const Spec& input, const Spec* output,
                                             const Options& options) {
  Problem problem = state_problem(context.device(), input, output, options);
  problem.threads = context.device().is_cpu() ? context.threads() : 0;
  return schedule_for(problem);
}

}  // namespace

Plan::Plan(const Context& context, const Spec& input, const Options& options)
    : Plan(schedule_for(context, input, nullptr, options), options) {}

Plan::Plan(const Context& context, const Spec& input, const Spec& output, const Options& options)
    : Plan(schedule_for(context, input, &output, options), options) {}

Plan::Plan(std::shared_ptr<const Schedule> schedule, const Options& options)
    : BasicPlan(std::move(schedule)),
      prolog_(options.prolog.call),
      epilog_(options.epilog.call),
      in_place_(options.in_place) {}

void Plan::execute(const Context& context, const ConstView& input, const View& output, Workspace workspace) const {
  const Schedule& steps = schedule();
  if (in_place_ && input.data() != output.data()) {
    fail<ValueError>("{}: the plan is in place, so the output must be the input", steps.operation);
  }
  const Callables callables{&prolog_, &epilog_};
  const std::array<const ConstView*, 2> operands{&input, &output};
  steps.execute(context, operands, workspace, &callables);
}

}  // namespace gnomon::fft
