#pragma once

#include "fft/builtin/batch.hpp"

namespace gnomon::fft::builtin {

struct Strategy {
  /// A line at a time, rather than a line in each lane.
  bool within_lines = false;
  int vector_bytes = 16;
};

/// How many of `threads` the batch is large enough for.
int threads_at_work(const Batch& batch, int threads);

/// In cycles, for one window of every line. Infinite if the strategy cannot do the batch.
double estimated_cost(const Batch& batch, Strategy strategy, int threads);

/// The cheapest that this processor has the vectors for.
Strategy choose_strategy(const Batch& batch, int threads);

}  // namespace gnomon::fft::builtin
