#pragma once

#include <gnomon/core.hpp>
#include <memory>

namespace gnomon::distributed::detail {

/// Makes a plan move-only, as the local ones are, though its state's type is incomplete.
template <class State>
class PlanState {
 public:
  PlanState() = default;
  explicit PlanState(std::shared_ptr<const State> state) : state_(std::move(state)) {}
  PlanState(const PlanState&) = delete;
  PlanState& operator=(const PlanState&) = delete;
  PlanState(PlanState&&) noexcept = default;
  PlanState& operator=(PlanState&&) noexcept = default;
  ~PlanState() = default;

  const State& operator*() const {
    if (!state_) throw ValueError("the plan was moved from");
    return *state_;
  }
  const State* operator->() const { return &**this; }

 private:
  std::shared_ptr<const State> state_;
};

}  // namespace gnomon::distributed::detail
