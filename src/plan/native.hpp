#pragma once

#include <gnomon/bindings.hpp>

#include "plan/schedule.hpp"

namespace gnomon {

/// The `run` of a step that is one call of a vendor's library, and can give users handles for that call.
struct NativeRun {
  std::function<void(const Frame&)> run;
  /// Of the call's arrays, in its order.
  std::vector<Place> places;
  /// Leaves the description and the operands to the caller.
  std::function<bindings::NativeStep()> make_handles;

  void operator()(const Frame& frame) const { run(frame); }
};

}  // namespace gnomon
