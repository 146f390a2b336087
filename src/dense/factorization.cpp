#include "core/format.hpp"
#include "dense/planned.hpp"

namespace gnomon::linalg {

struct Factorization::State {
  std::shared_ptr<const PlannedTask> planned;
  Array storage;

  [[nodiscard]] std::shared_ptr<const PlannedTask> use(const Context& context, const DenseTask& task,
                                                       const DenseSpecs& specs = {}) const {
    return plan_task(dense::state_use(context, planned->problem, task, specs));
  }
  [[nodiscard]] std::vector<Array> run(const Context& context, const DenseTask& task) const {
    return use(context, task)->run(context, storage, std::nullopt, nullptr);
  }
};

Factorization::Factorization(const Context& context, const StructuredView& a, const FactorizationOptions& options,
                             Array* statuses) {
  const auto planned = plan_task(dense::state_factorization(context, a.spec(), options));
  state_ = std::make_shared<const State>(State{planned, planned->run(context, a.array, std::nullopt, statuses)[0]});
}

const Factorization::State& Factorization::state() const {
  if (!state_) fail<ValueError>("the factorization was moved from");
  return *state_;
}

Array Factorization::solve(const Context& context, const ConstView& b, Form form) const {
  return state()
      .use(context, SolveOptions{.form = form}, {.a{}, .b = b.spec()})
      ->run(context, state().storage, b, nullptr)[0];
}

void Factorization::solve(const Context& context, const ConstView& b, const View& x, Form form) const {
  state()
      .use(context, SolveOptions{.form = form}, {.a{}, .b = b.spec(), .results = {x.spec()}})
      ->execute(context, state().storage, b, {&x, 1}, nullptr);
}

Array Factorization::inverse(const Context& context) const { return state().run(context, InverseOptions{})[0]; }

LogDeterminant Factorization::slogdet(const Context& context) const {
  const std::vector<Array> parts = state().run(context, DeterminantOptions{.logarithm = true});
  return {parts[0], parts[1]};
}

Array Factorization::estimate_condition(const Context& context) const {
  return state().run(context, ConditionOptions{})[0];
}

std::string Factorization::describe() const { return state().planned->schedule->describe(); }

}  // namespace gnomon::linalg
