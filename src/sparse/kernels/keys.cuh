#pragma once

// A conversion sorts elements by their coordinates at the new levels, which are packed into the words of a key.

#include <sparse/kernels/shape.cuh>
#include <sparse/kernels/values.cuh>

namespace gnomon::kernels::sparse {

/// Where a level's coordinate, less its lowest, lies in a key.
struct Field {
  Term term;
  int word;
  int shift;
  Word mask;
  Long lowest;
};

/// Each word is an array of its own, and the first is the most significant.
struct Keys {
  Word* words;
  Long count;
  int depth;
  Field fields[max_levels];

  [[nodiscard]] GNOMON_INLINE Long at(int level, Long entry) const {
    const Field& field = fields[level];
    return static_cast<Long>(words[field.word * count + entry] >> field.shift & field.mask);
  }

  /// The first level at which an entry differs from the one before: `depth` for a repeat, and -1 for the first.
  [[nodiscard]] GNOMON_INLINE int parting(Long entry) const {
    int level = 0;
    while (entry > 0 && level < depth && at(level, entry) == at(level, entry - 1)) ++level;
    return entry > 0 ? level : -1;
  }
};

/// For each value of the source: 1 if it is kept.
struct MarkKept {
  static constexpr const char* name = "MarkKept";
  Arrays arrays;
  /// Zeros are dropped if there are these.
  Values values;
  Indices marks;

  template <class Shaped>
  GNOMON_INLINE void over(const Shaped& shaped, Stretch stretch) const {
    Cursor<Long, Shaped> cursor(shaped, arrays);
    for (const Long i : stretch) {
      const bool is_dropped =
          (values.data != nullptr && values.is_zero(i)) || (shaped.shape().overhangs && !cursor.seek(i));
      marks.set(i, is_dropped ? 0 : 1);
    }
  }
};

/// For each value of the source. With `places`, which are the sums of the marks before each, only for those kept.
struct WriteKeys {
  static constexpr const char* name = "WriteKeys";
  Arrays arrays;
  Indices places;
  Keys keys;
  Indices origins;

  template <class Shaped>
  GNOMON_INLINE void over(const Shaped& shaped, Stretch stretch) const {
    Cursor<Long, Shaped> cursor(shaped, arrays);
    for (const Long i : stretch) {
      const Long entry = places.data != nullptr ? places[i] : i;
      if (places.data != nullptr && places[i + 1] == entry) continue;
      cursor.seek(i);
      origins.set(entry, i);
      Word word = 0;
      for (int level = 0; level < keys.depth; ++level) {
        const Field& field = keys.fields[level];
        word |= static_cast<Word>(field.term.of(cursor) - field.lowest) << field.shift;
        if (level + 1 < keys.depth && keys.fields[level + 1].word == field.word) continue;
        keys.words[field.word * keys.count + entry] = word;
        word = 0;
      }
    }
  }
};

/// For each entry. Sets bit l of `found` if the keys from level l on descend anywhere, and bit `depth` if any repeats.
struct SurveyKeys {
  static constexpr const char* name = "SurveyKeys";
  Keys keys;
  Long* found;

  GNOMON_INLINE void over(Stretch stretch) const {
    Long seen = 0;
    for (const Long entry : stretch) {
      if (entry == 0) continue;
      bool descends = false;
      bool repeats = true;
      for (int level = keys.depth - 1; level >= 0; --level) {
        const Long step = keys.at(level, entry) - keys.at(level, entry - 1);
        descends = (step < 0) | ((step == 0) & descends);
        repeats &= step == 0;
        seen |= Long{descends} << level;
      }
      seen |= Long{repeats} << keys.depth;
    }
    merge_into<Merge::any_bits>(found, seen);
  }
};

/// to[i] = from[order[i]]. Without `from`, it is i.
struct Reorder {
  static constexpr const char* name = "Reorder";
  Indices to;
  Indices from;
  Indices order;

  GNOMON_INLINE void over(Stretch stretch) const {
    for (const Long i : stretch) to.set(i, from.data != nullptr ? from[order[i]] : i);
  }
};

}  // namespace gnomon::kernels::sparse
