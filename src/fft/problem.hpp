#pragma once

#include <gnomon/fft/transform.hpp>

#include "core/cache.hpp"

namespace gnomon::fft {

/// "fft", "ifft", "rfft" or "irfft".
const char* operation_name(Kind kind, Direction direction);

/// A validated transform, stated so that requests for the same work are equal.
struct Problem {
  Kind kind = Kind::c2c;
  Direction direction = Direction::forward;
  Spec input;
  Spec output;
  /// Real transforms halve the last.
  Dims axes;
  Dims lengths;
  double scale = 1;
  bool in_place = false;
  /// The planner may give the output's axes another order in memory.
  bool any_output_order = false;
  /// Without a callable's function, which comes with each execution.
  Hook prolog;
  Hook epilog;
  std::string provider;
  /// Zero on a GPU.
  int threads = 0;

  [[nodiscard]] const char* operation() const { return operation_name(kind, direction); }
  [[nodiscard]] CacheKey key() const;
};

/// Checks a request to run on `device`. `output` is null when the plan is to choose.
Problem state_problem(Device device, const Spec& input, const Spec* output, const Options& options);

}  // namespace gnomon::fft
