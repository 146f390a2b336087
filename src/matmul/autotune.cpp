#include <chrono>
#include <numeric>

#include "core/format.hpp"
#include "matmul/planned.hpp"

namespace gnomon::linalg {
namespace {

constexpr int rounds_for_all = 3;
constexpr int rounds_head_to_head = 7;
// Short turns rank close candidates by chance, so this many of the first go head to head.
constexpr std::size_t finalists = 3;
// A challenger must take at most this share of the time, in all of those rounds but one.
constexpr double winning_share = 0.99;
// A head-to-head turn is this long, since a short burst does not show what a GPU's power limit does to its clock.
constexpr double seconds_to_settle = 0.015;

/// Times plans as a caller would run them: one execution after another, from an idle device to an idle device.
class Stopwatch {
 public:
  Stopwatch(const Context& context, const MatmulOperands& operands, const MatmulPlan& plan, int iterations)
      : context_(context), operands_(operands), results_(allocated(context, plan.outputs())), iterations_(iterations) {}

  /// The seconds of `turns` times the iterations.
  double operator()(const MatmulPlan& plan, int turns = 1) const {
    const MatmulParts<View> results = views_of(results_);
    // The first execution may load the kernel.
    plan.execute(context_, operands_, results);
    context_.synchronize();
    const auto start = std::chrono::steady_clock::now();
    for (std::int64_t left = std::int64_t{turns} * iterations_; left > 0; --left)
      plan.execute(context_, operands_, results);
    context_.synchronize();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }

 private:
  const Context& context_;
  const MatmulOperands& operands_;
  MatmulParts<Array> results_;
  int iterations_;
};

/// They take turns, so that a clock which drifts with the load treats them alike.
std::vector<std::size_t> fastest_first(const std::vector<MatmulPlan>& plans, const Stopwatch& seconds_of) {
  std::vector<std::array<double, rounds_for_all>> times(plans.size());
  for (std::size_t round = 0; round < rounds_for_all; ++round) {
    for (std::size_t i = 0; i < plans.size(); ++i) times[i].at(round) = seconds_of(plans[i]);
  }
  for (auto& rounds : times) std::ranges::sort(rounds);
  std::vector<std::size_t> order(plans.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t i) { return times[i][rounds_for_all / 2]; });
  return order;
}

bool beats(const MatmulPlan& challenger, const MatmulPlan& holder, const Stopwatch& seconds_of) {
  const int turns = static_cast<int>(std::min(seconds_to_settle / seconds_of(holder), 100.0)) + 1;
  int losses = 0;
  for (int round = 0; round < rounds_head_to_head && losses <= 1; ++round) {
    const double before = seconds_of(holder, turns);
    const double challenge = seconds_of(challenger, turns) + seconds_of(challenger, turns);
    losses += challenge <= winning_share * (before + seconds_of(holder, turns)) ? 0 : 1;
  }
  return losses <= 1;
}

}  // namespace

std::vector<MatmulAlgorithm> MatmulPlan::autotune(const Context& context, const MatmulOperands& operands,
                                                  const TuningOptions& options) {
  if (options.iterations < 1) fail<ValueError>("autotune: iterations is {}; expected at least 1", options.iterations);
  std::vector<MatmulPlan> plans;
  static_cast<void>(planned());
  plans.push_back(MatmulPlan(planned_, epilog_));
  for (const MatmulAlgorithm& candidate : options.candidates.empty() ? algorithms() : options.candidates) {
    Problem problem = planned().problem;
    problem.algorithm = candidate;
    MatmulPlan plan(plan_product(problem), epilog_);
    if (std::ranges::find(plans, plan.algorithm(), &MatmulPlan::algorithm) == plans.end())
      plans.push_back(std::move(plan));
  }
  if (plans.size() == 1) return {algorithm()};

  const Stopwatch seconds_of(context, operands, *this, options.iterations);
  std::vector<std::size_t> order = fastest_first(plans, seconds_of);
  std::size_t holder = 0;
  for (const std::size_t finalist : std::span(order).first(std::min(finalists, order.size()))) {
    if (finalist != 0 && beats(plans[finalist], plans[holder], seconds_of)) holder = finalist;
  }
  const auto winner = std::ranges::find(order, holder);
  std::rotate(order.begin(), winner, winner + 1);
  std::vector<MatmulAlgorithm> ranked;
  ranked.reserve(order.size());
  for (const std::size_t i : order) ranked.push_back(plans[i].algorithm());
  *this = std::move(plans[order[0]]);
  return ranked;
}

}  // namespace gnomon::linalg
