#pragma once

// The operations that build levels, from the first down, of sorted entries. `places` has each entry's position at the
// level that was built last.

#include <sparse/kernels/keys.cuh>

namespace gnomon::kernels::sparse {

/// For each entry.
struct PlaceInDense {
  static constexpr const char* name = "PlaceInDense";
  Keys keys;
  int level;
  Long extent;
  Long* places;

  GNOMON_INLINE void over(Stretch stretch) const {
    for (const Long entry : stretch) places[entry] = places[entry] * extent + keys.at(level, entry);
  }
};

/// The coordinates that an entry's segment skips before it.
GNOMON_INLINE Long gap_before(const Keys& keys, int level, Long entry) {
  return keys.at(level, entry) - (keys.parting(entry) < level ? 0 : keys.at(level, entry - 1) + 1);
}

/// For each entry: the positions that it adds to the levels from `level` to `last`. With `bits`, those are deltas.
struct CountPositions {
  static constexpr const char* name = "CountPositions";
  Keys keys;
  int level;
  int last;
  int bits;
  Indices counts;

  GNOMON_INLINE void over(Stretch stretch) const {
    for (const Long entry : stretch)
      counts.set(entry, keys.parting(entry) > last ? 0 : bits == 0 ? 1 : 1 + (gap_before(keys, level, entry) >> bits));
  }
};

/// For each position of the level above, and one more. `starts` are the sums of the counts before each entry.
/// Without them each entry adds one position, and its place is its coordinate at the first level.
struct WritePositions {
  static constexpr const char* name = "WritePositions";
  Keys keys;
  const Long* places;
  Indices starts;
  Indices positions;

  GNOMON_INLINE void over(Stretch stretch) const {
    const bool is_plain = starts.data == nullptr;
    for_each_search(
        stretch, keys.count,
        [&](Long entry, Long parent) { return (is_plain ? keys.at(0, entry) : places[entry]) >= parent; },
        [&](Long parent, Long entry) { positions.set(parent, is_plain ? entry : starts[entry]); });
  }
};

/// For each entry, with `starts` as above. It moves the places down to this level.
struct WriteCoordinates {
  static constexpr const char* name = "WriteCoordinates";
  Keys keys;
  int level;
  int bits;
  Indices starts;
  Indices coordinates;
  Long* places;

  GNOMON_INLINE void over(Stretch stretch) const {
    const Long longest = (Long{1} << bits) - 1;
    for (const Long entry : stretch) {
      const Long first = starts.data != nullptr ? starts[entry] : entry;
      const Long own = starts.data != nullptr ? starts[entry + 1] - 1 : entry;
      if (places != nullptr) places[entry] = own;
      for (Long padding = first; padding < own; ++padding) coordinates.set(padding, longest);
      if (own < first) continue;
      coordinates.set(
          own, bits > 0 ? gap_before(keys, level, entry) & longest : keys.at(level, entry) + keys.fields[level].lowest);
    }
  }
};

/// For each segment of a compressed level: pads it to `count` with the lowest coordinates that are free.
struct PadSegments {
  static constexpr const char* name = "PadSegments";
  Indices positions;
  Indices present;
  Long count;
  Long lowest;
  Indices coordinates;
  /// Where each of those present goes.
  Long* moves;

  GNOMON_INLINE void over(Stretch stretch) const {
    for (const Long segment : stretch) {
      Long next = positions[segment];
      const Long end = positions[segment + 1];
      Long coordinate = lowest;
      for (Long slot = segment * count, last = slot + count; slot < last; ++slot) {
        if (next < end && (present[next] == coordinate || end - next == last - slot)) {
          coordinate = present[next];
          moves[next++] = slot;
        }
        coordinates.set(slot, coordinate++);
      }
    }
  }
};

/// For each entry. Without `places`, each is its own. Entries that share a place are neighbours, and add up.
struct WriteValues {
  static constexpr const char* name = "WriteValues";
  Values from;
  Indices origins;
  const Long* places;
  Long count;
  Values to;

  GNOMON_INLINE void over(Stretch stretch) const {
    for (const Long entry : stretch) {
#if !defined(__CUDA_ARCH__)
      if (constexpr int ahead = 32; entry + ahead < count)
        __builtin_prefetch(static_cast<const char*>(from.data) + origins[entry + ahead] * from.bytes * from.parts);
#endif
      const Long place = places != nullptr ? places[entry] : entry;
      if (places != nullptr && entry > 0 && places[entry - 1] == place) continue;
      Long terms = 1;
      while (places != nullptr && entry + terms < count && places[entry + terms] == place) ++terms;
      if (terms == 1) {
        to.copy(place, from, origins[entry]);
      } else {
        to.sum(place, from, terms, [&](Long term) { return origins[entry + term]; });
      }
    }
  }
};

}  // namespace gnomon::kernels::sparse
