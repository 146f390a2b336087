#include "plan/native.hpp"

#include "core/format.hpp"

namespace gnomon::bindings {
namespace {

struct PlanAccess : BasicPlan {
  using BasicPlan::schedule;
};

/// GCC writes "... = {A, B, (Enum)2}]", and Clang "... = <A, B, (Enum)2>]".
std::string_view name_at(int index, std::string_view list) {
  const std::size_t start = list.find(" = ");
  if (index < 0 || start == std::string_view::npos) return {};
  list.remove_prefix(start + 4);
  for (; index > 0; --index) {
    const std::size_t comma = list.find(", ");
    if (comma == std::string_view::npos) return {};
    list.remove_prefix(comma + 2);
  }
  const std::string_view name = list.substr(0, list.find_first_of(",}>"));
  return name.find_first_of("(0123456789") == 0 ? "" : name;
}

}  // namespace

void detail::throw_status(int status, std::string_view call, std::string_view spelled_statuses) {
  const std::string_view name = name_at(status, spelled_statuses);
  throw StatusError(text("{} failed: {} ({})", call, name.empty() ? "an unknown status" : name, status), status);
}

std::uintptr_t NativeStep::number(std::string_view name) const {
  if (const auto found = handles.find(name); found != handles.end()) return found->second;
  std::string known;
  for (const auto& handle : handles) known += (known.empty() ? "" : ", ") + handle.first;
  fail<ValueError>("NativeStep::get: name is '{}'; a step on {} has {}", name, library, known);
}

std::vector<NativeStep> native_steps(const BasicPlan& plan) {
  const Schedule& schedule = (plan.*&PlanAccess::schedule)();
  std::vector<NativeStep> found;
  for (const Step& step : schedule.steps) {
    const auto* const native = step.run.target<NativeRun>();
    if (native == nullptr) continue;
    NativeStep& made = found.emplace_back(native->make_handles());
    made.description = step.description;
    for (const Place place : native->places)
      made.operands.push_back(place.buffer == Place::workspace ? "workspace" : schedule.operands[place.buffer].name);
  }
  return found;
}

}  // namespace gnomon::bindings
