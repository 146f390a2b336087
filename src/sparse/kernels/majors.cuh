#pragma once

// Between the two ways to store sorted major coordinates: one for each value, or the positions of their segments.

#include <sparse/kernels/basics.cuh>

namespace gnomon::kernels::sparse {

/// For each value.
struct ListMajors {
  static constexpr const char* name = "ListMajors";
  Indices positions;
  Long segments;
  Indices majors;

  GNOMON_INLINE void over(Stretch stretch) const {
    for_each_search(
        stretch, segments, [&](Long segment, Long i) { return positions[segment + 1] > i; },
        [&](Long i, Long segment) { majors.set(i, segment); });
  }
};

/// For each position.
struct CompressMajors {
  static constexpr const char* name = "CompressMajors";
  Indices majors;
  Long count;
  Indices positions;

  GNOMON_INLINE void over(Stretch stretch) const {
    for_each_search(
        stretch, count, [&](Long i, Long segment) { return majors[i] >= segment; },
        [&](Long segment, Long i) { positions.set(segment, i); });
  }
};

}  // namespace gnomon::kernels::sparse
