#pragma once

// The operations that validate a level, and that put it in the form which the others read.

#include <sparse/kernels/shape.cuh>

namespace gnomon::kernels::sparse {

/// A fault is noted as this minus its place, so that the first is the most.
inline constexpr Long past_every_place = Long{1} << 62;

struct Findings {
  Long fault;
  Long longest;
  /// Neighbours that do not ascend, less those that lie in different segments.
  Long descents;
};

/// For each segment. They come in groups, each of which begins at zero and ends at `each`.
struct CheckPositions {
  static constexpr const char* name = "CheckPositions";
  Indices positions;
  Long group;
  Long each;
  Findings* findings;

  GNOMON_INLINE void over(Stretch stretch) const {
    Long fault = 0;
    Long longest = 0;
    for (const Long segment : stretch) {
      const Long member = segment < group ? 0 : segment / group;
      const Long own = segment - member * group;
      const Long begin = positions[segment + member];
      const Long end = positions[segment + member + 1];
      const bool begins_badly = begin < 0 || (own == 0 && begin != 0);
      if (begins_badly || end < begin || end > each || (own + 1 == group && end != each)) {
        if (fault == 0) fault = past_every_place - (segment + member + (begins_badly ? 0 : 1));
      } else if (end - begin > longest) {
        longest = end - begin;
      }
    }
    merge_into<Merge::most>(&findings->fault, fault);
    merge_into<Merge::most>(&findings->longest, longest);
  }
};

/// Between the positions of a batch, which begin afresh in each member, and one list of them. For each of the former.
struct JoinMembers {
  static constexpr const char* name = "JoinMembers";
  Indices apart;
  Indices joined;
  Long group;
  Long each;
  bool splits;

  GNOMON_INLINE void over(Stretch stretch) const {
    for (const Long i : stretch) {
      const Long member = i / (group + 1);
      if (splits) {
        apart.set(i, joined[i - member] - member * each);
      } else if (i == 0 || i % (group + 1) != 0) {
        joined.set(i - member, apart[i] + member * each);
      }
    }
  }
};

struct CheckRange {
  static constexpr const char* name = "CheckRange";
  Indices coordinates;
  Long lowest;
  Long end;
  Findings* findings;

  GNOMON_INLINE void over(Stretch stretch) const {
    Long fault = 0;
    for (const Long i : stretch) {
      const Long coordinate = coordinates[i];
      if ((coordinate < lowest || coordinate >= end) && fault == 0) fault = past_every_place - i;
    }
    merge_into<Merge::most>(&findings->fault, fault);
  }
};

/// For each position of a level and the singleton levels that go with it; or for each segment, to take back its first.
struct CountDescents {
  static constexpr const char* name = "CountDescents";
  Indices coordinates[max_levels];
  int depth;
  /// Without them, segments are `count` long.
  Indices positions;
  Long count;
  bool by_segments;
  Findings* findings;

  [[nodiscard]] GNOMON_INLINE bool descends(Long position) const {
    bool found = position > 0;
    for (int level = depth - 1; level >= 0 && position > 0; --level) {
      const Long step = coordinates[level][position] - coordinates[level][position - 1];
      found = (step < 0) | ((step == 0) & found);
    }
    return found;
  }

  GNOMON_INLINE void over(Stretch stretch) const {
    Long found = 0;
    for (const Long i : stretch) {
      if (!by_segments) {
        found += descends(i) ? 1 : 0;
      } else if (positions.data == nullptr) {
        found -= descends(i * count) ? 1 : 0;
      } else if (positions[i] < positions[i + 1]) {
        found -= descends(positions[i]) ? 1 : 0;
      }
    }
    merge_into<Merge::sum>(&findings->descents, found);
  }
};

/// For each segment. A coordinate past the level's last stops at the one after that.
struct DecodeDeltas {
  static constexpr const char* name = "DecodeDeltas";
  Indices positions;
  Indices deltas;
  Indices coordinates;
  Long lowest;
  Long end;

  GNOMON_INLINE void over(Stretch stretch) const {
    for (const Long segment : stretch) {
      Long coordinate = lowest - 1;
      for (Long i = positions[segment], last = positions[segment + 1]; i < last; ++i) {
        coordinate += deltas[i] + 1;
        coordinate = coordinate < end ? coordinate : end;
        coordinates.set(i, coordinate);
      }
    }
  }
};

}  // namespace gnomon::kernels::sparse
