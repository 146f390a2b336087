#pragma once

// Steps that the host repeats or replaces, once it has seen what they found.

#include "dense/work.hpp"

namespace gnomon::linalg::dense {

/// Any status that the first four note ends it, for the whole batch.
struct Iteration {
  std::vector<Step> begin;
  std::vector<Step> measure;
  /// These ask for another step, or do not.
  std::vector<Step> judge;
  std::vector<Step> improve;
  int most_steps;
  bool improves_once_more;
  /// On a GPU the unchecked form cannot wait to be judged. It takes `most_steps` if this is true, and otherwise falls
  /// back at once.
  bool runs_unwatched;
};

/// `build` adds the iteration to work that has statuses of its own.
void add_iteration(Work& work, const std::function<Iteration(Work&)>& build,
                   const std::function<void()>& add_fall_back);

/// For a step whose kernel judges its own iteration. Unless that would be the only wait, it reports how that went.
void add_reported(Work& work, const std::function<void()>& add_step);

/// The second's steps run only if the first's raise the execution's `unfinished` on the host.
void add_attempt(Work& work, const std::function<void()>& add_quick, const std::function<void()>& add_sure);

}  // namespace gnomon::linalg::dense
