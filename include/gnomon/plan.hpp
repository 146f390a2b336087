#pragma once

#include <gnomon/core.hpp>

namespace gnomon {

class Schedule;

/// What every family's plan offers. A plan is bound to a device, holds no operands, and may be executed by several
/// threads and on several streams at once. Making a plan equal to a recent one costs a look-up in the plan cache.
class GNOMON_API BasicPlan {
 public:
  BasicPlan(const BasicPlan&) = delete;
  BasicPlan& operator=(const BasicPlan&) = delete;
  BasicPlan(BasicPlan&&) noexcept = default;
  BasicPlan& operator=(BasicPlan&&) noexcept = default;

  /// The spec to allocate the result with.
  [[nodiscard]] const Spec& output() const;
  /// The scratch memory that an execution takes from the caller or, failing that, from the context's allocator.
  [[nodiscard]] std::size_t workspace_bytes() const;
  /// The name of the provider that does the work.
  [[nodiscard]] std::string_view provider() const;
  /// The problem, the provider and why it was chosen, the steps and the workspace, in words.
  [[nodiscard]] std::string describe() const;

 protected:
  explicit BasicPlan(std::shared_ptr<const Schedule> schedule) : schedule_(std::move(schedule)) {}
  ~BasicPlan() = default;
  /// Throws ValueError if the plan was moved from.
  [[nodiscard]] const Schedule& schedule() const;

 private:
  std::shared_ptr<const Schedule> schedule_;
};

}  // namespace gnomon
