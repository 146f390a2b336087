#include <gnomon/distributed/fft.hpp>
#include <utility>

#include "core/format.hpp"
#include "core/geometry.hpp"
#include "distributed/exchange.hpp"
#include "distributed/fft_route.hpp"
#include "distributed/shares.hpp"

namespace gnomon::distributed {
namespace {

constexpr const char* fft_name = "fft";

/// Where a step's result lies.
enum class Place : std::uint8_t { first_buffer, second_buffer, output, input };

struct Step {
  Dims axes;
  Distributed<Spec> result;
  Place place = Place::output;
  fft::Options options{};
  /// A rank with an empty share has neither.
  std::optional<fft::Plan> transform{};
  std::optional<Exchange> exchange{};
};

/// From the last step back: a transform works where its input lies, if it can, and an exchange needs two places.
/// The output's memory serves as one whenever a result fits in it.
void assign_places(std::vector<Step>& steps) {
  const Spec& output = steps.back().result.local;
  for (std::size_t i = steps.size() - 1; i-- > 0;) {
    const Step& next = steps[i + 1];
    Step& step = steps[i];
    if (!next.axes.empty() && step.result.local == next.result.local) {
      step.place = next.place;
    } else if (next.place != Place::output && step.result.local.bytes() <= output.bytes() &&
               step.result.local.dtype == output.dtype) {
      step.place = Place::output;
    } else {
      step.place = next.place == Place::first_buffer ? Place::second_buffer : Place::first_buffer;
    }
  }
}

fft::Options local_options(const FftOptions& options, const Dims& axes, std::int64_t last) {
  const fft::Direction usual = options.kind == fft::Kind::c2r ? fft::Direction::inverse : fft::Direction::forward;
  return {.axes = axes,
          .norm = options.norm,
          .kind = axes.contains(last) ? options.kind : fft::Kind::c2c,
          .direction = options.direction.value_or(usual),
          .last_axis_parity = options.last_axis_parity};
}

}  // namespace

struct FftPlan::State {
  State(const Context& context, Communicator all, const Distributed<Spec>& operand, const FftOptions& options)
      : ranks(std::move(all)), input(operand.local) {
    ranks.agree(fft_name, [&] {
      require_context(ranks, context);
      words = checked_share(ranks, "the input", operand);
      lay_out(operand, options);
      words += checked_share(ranks, "the output", steps.back().result);
      return words;
    });
    const bool by_columns = lies_by_columns(ranks, input);
    ranks.agree(fft_name, [&] {
      plan_steps(context, operand, options, by_columns);
      return std::string();
    });
  }

  void lay_out(const Distributed<Spec>& operand, const FftOptions& options) {
    const Dims& shape = operand.distribution.shape();
    if (shape.size() < 2) fail<ValueError>("the array has shape {}; expected two axes or more", shape);
    const Dims axes =
        options.axes.empty() ? all_axes(input.rank()) : normalized_axes(fft_name, options.axes, input.rank());
    last = axes.back();
    const fft::Options whole = local_options(options, axes, last);
    const Spec result = fft::result_spec(Spec::contiguous(input.dtype, shape), whole);
    words += text("the axes are {}; the kind is {}; the direction is {}; the norm is {}; ", axes,
                  static_cast<int>(whole.kind), static_cast<int>(*whole.direction), static_cast<int>(whole.norm));
    Dtype dtype = input.dtype;
    for (const auto& [now, distribution] : fft_route(operand.distribution, axes, result.shape, options)) {
      if (distribution.ranks() != ranks.size())
        fail<ValueError>("the output is distributed over {} ranks, but there are {}", distribution.ranks(),
                         ranks.size());
      if (!now.empty()) dtype = now.contains(last) ? result.dtype : complex_dtype(result.dtype);
      steps.push_back({now, {dense_share(ranks, distribution, dtype, input), distribution}});
    }
    assign_places(steps);
  }

  void plan_steps(const Context& context, const Distributed<Spec>& operand, const FftOptions& options,
                  bool by_columns) {
    const Distributed<Spec>* source = &operand;
    Place before = Place::input;
    for (Step& step : steps) {
      const Spec& result = step.result.local;
      if (step.axes.empty()) {
        packing_bytes =
            std::max(packing_bytes, step.exchange.emplace(ranks, *source, step.result, by_columns).workspace_bytes());
      } else if (result.size() > 0) {
        step.options = local_options(options, step.axes, last);
        step.options.in_place = before == step.place;
        step.transform.emplace(context, source->local, result, step.options);
      }
      if (step.place != Place::output) {
        std::size_t& bytes = buffer_bytes.at(static_cast<std::size_t>(step.place));
        bytes = std::max(bytes, result.bytes());
      }
      source = &step.result;
      before = step.place;
    }
  }

  Communicator ranks;
  Spec input;
  std::string words;
  std::int64_t last = 0;
  std::vector<Step> steps;
  std::array<std::size_t, 2> buffer_bytes{};
  std::size_t packing_bytes = 0;
};

FftPlan::FftPlan(const Context& context, const Communicator& ranks, const Distributed<Spec>& input,
                 const FftOptions& options)
    : state_(std::make_shared<const State>(context, ranks, input, options)) {}

const Distributed<Spec>& FftPlan::output() const { return state_->steps.back().result; }

std::size_t FftPlan::workspace_bytes() const {
  return state_->buffer_bytes[0] + state_->buffer_bytes[1] + state_->packing_bytes;
}

std::string FftPlan::describe() const {
  std::string lines = text("fft: {}\n", state_->words);
  for (const Step& step : state_->steps) {
    if (step.exchange) {
      const Traffic sent = step.exchange->traffic();
      lines += text("  exchange to {}: {} in {} messages\n", to_string(step.result.distribution),
                    byte_count(sent.bytes), sent.messages);
    } else {
      lines += text("  transform axes {} by {}\n", step.axes, step.transform ? step.transform->provider() : "nobody");
    }
  }
  return lines + text("rank {} takes {} of workspace\n", state_->ranks.rank(), byte_count(workspace_bytes()));
}

void FftPlan::execute(const Context& context, const ConstView& input, const View& output) const {
  const State& plan = *state_;
  std::array<Array, 2> buffers;
  Array packing;
  ConstView source = input;
  plan.ranks.agree(fft_name, [&] {
    require_context(plan.ranks, context);
    require_planned("the input", input.spec(), plan.input);
    require_planned("the output", output.spec(), this->output().local);
    // A local transform looks after itself. The first buffer is idle until the first exchange is over.
    const Step& first = plan.steps[0];
    const bool sets_aside = first.exchange && first.place == Place::output && may_overlap(input, output);
    if (plan.steps.size() > 1) {
      buffers = {scratch(context, std::max(plan.buffer_bytes[0], sets_aside ? byte_range(input.spec()).size() : 0)),
                 scratch(context, plan.buffer_bytes[1])};
      packing = scratch(context, plan.packing_bytes);
    }
    if (sets_aside) source = clone_into(context, input, buffers[0].data());
    return plan.words;
  });
  Attempt attempt;
  for (const Step& step : plan.steps) {
    const bool is_in_output = step.place == Place::output;
    const View target(is_in_output ? output.data() : buffers.at(static_cast<std::size_t>(step.place)).data(),
                      step.result.local);
    if (step.exchange) step.exchange->start(context, source, target, packing.data(), attempt)();
    if (step.transform) {
      attempt([&] {
        fft::Options in_place = step.options;
        // The caller's two arrays have turned out to be one.
        if (std::exchange(in_place.in_place, true) || !same_elements(source, target))
          return step.transform->execute(context, source, target);
        fft::Plan(context, source.spec(), target.spec(), in_place).execute(context, source, target);
      });
    }
    source = target;
  }
  attempt.settle(plan.ranks.group(), fft_name);
}

Distributed<Array> transform(const Context& context, const Communicator& ranks, const Operand& x,
                             const FftOptions& options) {
  const FftPlan plan(context, ranks, x.spec(), options);
  const Array result = allocate(context, ranks, fft_name, plan.output().local);
  plan.execute(context, x.local, result);
  return {result, plan.output().distribution};
}

}  // namespace gnomon::distributed
