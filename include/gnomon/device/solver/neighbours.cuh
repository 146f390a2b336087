#pragma once

// Work on pairs of neighbouring columns, so that every index is known at compile time.

#include <gnomon/device/solver/matrix.cuh>

namespace gnomon::device::detail {

/// Calls `visit(i)` for columns i and i + 1, for even and odd i in turn. That is enough turns for exchanges to sort
/// them, and if each visit exchanges its two, for every column to meet every other.
template <class Visit>
GNOMON_INLINE void sweep_neighbours(int count, const Visit& visit) {
  GNOMON_KEEP_LOOP
  for (int round = 0; round < divide_up(count, 2); ++round) {
    GNOMON_UNROLL_ON_GPU
    for (int step = 0; step + 1 < count; ++step) visit(step < count / 2 ? 2 * step : 2 * (step - count / 2) + 1);
  }
}

/// Sorts `keys`, which each thread has whole, in ascending order, and the columns of any `matrices` that are not null.
template <class Real, int Most, class... Matrices>
GNOMON_INLINE void sort_columns(Vector<Real, Most>& keys, int count, Matrices*... matrices) {
  sweep_neighbours(count, [&](int i) {
    const auto is_inverted = keys(i + 1) < keys(i);
    if (!may_hold(is_inverted)) return;
    swap_if(is_inverted, keys(i), keys(i + 1));
    const auto exchange = [&](auto* matrix) {
      if (matrix != nullptr)
        for_slots(*matrix, [&](int slot) { swap_if(is_inverted, (*matrix)(slot, i), (*matrix)(slot, i + 1)); });
    };
    (exchange(matrices), ...);
  });
}

}  // namespace gnomon::device::detail
