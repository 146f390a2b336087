#pragma once

// How the CPU's threads share out values.

#include "sparse/parallel.hpp"

namespace gnomon::sparse {

/// The parts to cut `work` multiplications into: a few for each thread, so that one which starts late does no harm.
inline std::int64_t parts_for(int threads, std::int64_t work) {
  return threads == 1 ? 1 : std::clamp<std::int64_t>(work / items_worth_a_thread, 1, 4LL * threads);
}

template <class Body>
void for_each_part(int threads, std::int64_t parts, const Body& body) {
  const auto each = [&](std::int64_t begin, std::int64_t end, int) {
    for (std::int64_t part = begin; part < end; ++part) body(part);
  };
  parallel_for(threads, parts, 1, std::cref(each));
}

/// Where part `part` of `parts` begins.
inline std::int64_t share_of(std::int64_t count, std::int64_t part, std::int64_t parts) {
  return count / parts * part + count % parts * part / parts;
}

/// Turns tallies, by shares and then by buckets, into the places where each share's items of each bucket begin.
inline void sum_by_buckets(std::vector<std::int64_t>& tallies, std::size_t buckets) {
  std::int64_t sum = 0;
  for (std::size_t bucket = 0; bucket < buckets; ++bucket) {
    for (std::size_t at = bucket; at < tallies.size(); at += buckets)
      tallies[at] = std::exchange(sum, sum + tallies[at]);
  }
}

/// Calls `visit(position, segment)` for the positions from `begin` to before `end`.
template <class Index, class Visit>
void for_each_in_segments(const Index* positions, std::int64_t segments, std::int64_t begin, std::int64_t end,
                          const Visit& visit) {
  auto segment = static_cast<Index>(
      ops::first_where<std::int64_t>(0, segments, [&](std::int64_t i) { return positions[i + 1] > begin; }));
  for (; begin < end; ++segment) {
    for (const std::int64_t stop = std::min<std::int64_t>(positions[segment + 1], end); begin < stop; ++begin)
      visit(begin, segment);
  }
}

}  // namespace gnomon::sparse
