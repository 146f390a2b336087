#pragma once

// Lists the terms of a product of two CSR matrices, for a conversion to sort and add up.

#include <sparse/kernels/keys.cuh>

namespace gnomon::kernels::sparse {

struct Rows {
  Indices positions;
  Indices columns;
  Values values;
  Long count;
  Long stored;
};

/// For each value of `a`.
struct CountTerms {
  static constexpr const char* name = "CountTerms";
  Rows a;
  Rows b;
  Long* counts;

  GNOMON_INLINE void over(Stretch stretch) const {
    for (const Long i : stretch) counts[i] = b.positions[a.columns[i] + 1] - b.positions[a.columns[i]];
  }
};

/// For each term. `starts` are the sums of the counts before each value of `a`.
struct ListTerms {
  static constexpr const char* name = "ListTerms";
  Rows a;
  Rows b;
  const Long* starts;
  Keys keys;
  Indices origins;
  Values terms;

  GNOMON_INLINE void over(Stretch stretch) const {
    Long row = -1;
    const auto ends_later = [&](Long left, Long term) { return starts[left + 1] > term; };
    for_each_search(stretch, a.stored, ends_later, [&](Long term, Long left) {
      const auto holds_it = [&](Long i) { return a.positions[i + 1] > left; };
      row = row < 0 ? first_where(Long{0}, a.count, holds_it) : next_where(row, a.count, holds_it);
      const Long right = b.positions[a.columns[left]] + term - starts[left];
      const Word high = static_cast<Word>(row) << keys.fields[0].shift;
      if (keys.fields[1].word > 0) keys.words[term] = high;
      keys.words[keys.fields[1].word * keys.count + term] = (keys.fields[1].word > 0 ? 0 : high) | b.columns[right];
      origins.set(term, term);
      terms.set(term, a.values.get(left) * b.values.get(right));
    });
  }
};

}  // namespace gnomon::kernels::sparse
