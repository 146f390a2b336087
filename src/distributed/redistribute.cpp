#include <gnomon/distributed/redistribute.hpp>
#include <gnomon/layout.hpp>

#include "core/format.hpp"
#include "core/geometry.hpp"
#include "distributed/exchange.hpp"
#include "distributed/shares.hpp"

namespace gnomon::distributed {
namespace {

constexpr const char* redistribute_name = "redistribute";

std::string checked_pair(const Context& context, const Communicator& ranks, const Distributed<Spec>& input,
                         const Distributed<Spec>& output) {
  require_context(ranks, context);
  if (input.distribution.shape() != output.distribution.shape())
    fail<ValueError>("the input's shape is {}, but the output's is {}", input.distribution.shape(),
                     output.distribution.shape());
  if (is_complex(input.local.dtype) && !is_complex(output.local.dtype))
    fail<TypeError>("the input is {}, which does not convert to {}", input.local.dtype, output.local.dtype);
  require_writable(redistribute_name, "the output", output.local);
  return checked_share(ranks, "the input", input) + checked_share(ranks, "the output", output);
}

/// It leaves every fault to the checks that all ranks make together.
Distributed<Spec> like(const Communicator& ranks, const Spec& input, const Distribution& distribution, Dtype dtype) {
  const bool suits = distribution.ranks() == ranks.size() && std::ssize(distribution.shape()) == input.rank() &&
                     input.strides.size() == input.shape.size();
  return {suits ? dense_share(ranks, distribution, dtype, input) : Spec::contiguous(dtype, {}, ranks.device()),
          distribution};
}

}  // namespace

struct RedistributePlan::State {
  Communicator ranks;
  Spec input;
  Distributed<Spec> output;
  std::string words;
  std::optional<Exchange> exchange;
};

RedistributePlan::RedistributePlan(const Context& context, const Communicator& ranks, const Distributed<Spec>& input,
                                   const Distribution& output)
    : RedistributePlan(context, ranks, input, like(ranks, input.local, output, input.local.dtype)) {}

RedistributePlan::RedistributePlan(const Context& context, const Communicator& ranks, const Distributed<Spec>& input,
                                   const Distributed<Spec>& output) {
  State state{ranks, input.local, output, {}, {}};
  ranks.agree(redistribute_name, [&] { return state.words = checked_pair(context, ranks, input, output); });
  state.exchange.emplace(ranks, input, output, lies_by_columns(ranks, input.local));
  state_ = detail::PlanState(std::make_shared<const State>(std::move(state)));
}

const Distributed<Spec>& RedistributePlan::output() const { return state_->output; }
std::size_t RedistributePlan::workspace_bytes() const { return state_->exchange->workspace_bytes(); }

std::string RedistributePlan::describe() const {
  const Traffic sent = state_->exchange->traffic();
  return text("redistribute: {}\nrank {} sends {} in {} messages, with {} of workspace\n", state_->words,
              state_->ranks.rank(), byte_count(sent.bytes), sent.messages, byte_count(workspace_bytes()));
}

void RedistributePlan::execute(const Context& context, const ConstView& input, const View& output) const {
  const State& plan = *state_;
  Array workspace;
  Array set_aside;
  ConstView source = input;
  plan.ranks.agree(redistribute_name, [&] {
    require_context(plan.ranks, context);
    require_planned("the input", input.spec(), plan.input);
    require_planned("the output", output.spec(), plan.output.local);
    workspace = scratch(context, workspace_bytes());
    if (may_overlap(input, output)) source = set_aside = clone(context, input);
    return plan.words;
  });
  Attempt attempt;
  plan.exchange->start(context, source, output, workspace.data(), attempt)();
  attempt.settle(plan.ranks.group(), redistribute_name);
}

Distributed<Array> redistribute(const Context& context, const Communicator& ranks, const Operand& x,
                                const Distribution& distribution) {
  const RedistributePlan plan(context, ranks, x.spec(), distribution);
  const Array result = allocate(context, ranks, redistribute_name, plan.output().local);
  plan.execute(context, x.local, result);
  return {result, distribution};
}

void add(const Context& context, const Communicator& ranks, std::complex<double> alpha, const Operand& a,
         std::complex<double> beta, const Distributed<View>& c) {
  ranks.agree("add", [&] {
    return checked_pair(context, ranks, a.spec(), c.spec()) +
           text("alpha is {} + {}i; beta is {} + {}i", alpha.real(), alpha.imag(), beta.real(), beta.imag());
  });
  Array moved;
  if (a.distribution != c.distribution) {
    const RedistributePlan plan(context, ranks, a.spec(), like(ranks, c.local.spec(), c.distribution, a.local.dtype()));
    moved = allocate(context, ranks, "add", plan.output().local);
    plan.execute(context, a.local, moved);
  }
  Attempt attempt;
  attempt([&] { add_shares(context, alpha, a.distribution == c.distribution ? a.local : moved, beta, c.local); });
  attempt.settle(ranks.group(), "add");
}

}  // namespace gnomon::distributed
