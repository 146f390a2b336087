#include "sparse/entries.hpp"

#include <bit>

namespace gnomon::sparse {
namespace {

/// One past the highest bit of a field.
int top_of(const ops::Field& field) { return field.shift + static_cast<int>(std::bit_width(field.mask)); }

Array reordered(const Context& context, const ConstView& from, const ConstView& order) {
  Array to = empty(context, from.dtype(), order.shape());
  run(context, to.size(), ops::Reorder{indices_of(to), indices_of(from), indices_of(order)});
  return to;
}

/// By the levels up to `last`, for keys of several words: a stable sort for each, from the least significant.
void sort_long_keys(const Context& context, Entries& entries, const ops::Field& last) {
  const ops::Keys& keys = entries.keys;
  Array order = empty(context, entries.origins.spec());
  run(context, keys.count, ops::Reorder{indices_of(order), {}, {}});
  const auto word_of = [&](int word) { return entries.words.sliced(0, word, 1); };
  for (int word = last.word; word >= 0; --word) {
    Array own = reordered(context, word_of(word), order);
    const ops::Field& first = *std::ranges::find(keys.fields, word, &ops::Field::word);
    sort_by_bits(context, own, order, word == last.word ? last.shift : 0, top_of(first));
  }
  for (int word = 0; word < entries.words.shape()[0]; ++word) {
    const Array own = reordered(context, word_of(word), order);
    copy(context, own.broadcast({1, keys.count}), word_of(word));
  }
  entries.origins = reordered(context, entries.origins, order);
}

}  // namespace

Entries::Entries(const Context& context, const Structure& target, std::int64_t count, std::int64_t most_origin)
    : origins(empty(context, index_dtype_for(most_origin), {count})) {
  keys.count = count;
  keys.depth = target.recipe().depth();
  int later_words = 0;
  int shift = 0;
  for (int level = keys.depth - 1; level >= 0; --level) {
    const ops::LevelArrays& bounds = target.arrays.levels[level];
    const auto bits = static_cast<int>(std::bit_width(static_cast<ops::Word>(std::max<Long>(bounds.extent - 1, 0))));
    if (shift + bits > 63) {
      ++later_words;
      shift = 0;
    }
    keys.fields[level] = {target.kernel_shape.levels[level].term, -later_words, shift, (ops::Word{1} << bits) - 1,
                          bounds.lowest};
    shift += bits;
  }
  for (ops::Field& field : std::span(keys.fields, keys.depth)) field.word += later_words;
  words = empty(context, Dtype::uint64, {later_words + 1, count});
  keys.words = words.data<ops::Word>();
}

void Entries::sort(const Context& context, bool are_distinct) {
  const auto survey = [&] {
    return measured<Long>(context, [&](Long* found) { run(context, keys.count, ops::SurveyKeys{keys, found}); });
  };
  Long found = survey();
  // If the later levels ascend throughout, a stable sort on the others is enough.
  if (const int unsorted = std::min(std::countr_one(static_cast<ops::Word>(found)), keys.depth); unsorted > 0) {
    const ops::Field& last = keys.fields[unsorted - 1];
    if (words.shape()[0] == 1) {
      sort_by_bits(context, words, origins, last.shift, top_of(keys.fields[0]));
      keys.words = words.data<ops::Word>();
    } else {
      sort_long_keys(context, *this, last);
    }
    found = are_distinct ? 0 : survey();
  }
  repeats = (found >> keys.depth & 1) != 0;
}

Entries entries_of(const Context& context, const Tensor& source, const Structure& target) {
  const Structure& structure = *source.structure();
  const Decoded decoded(context, structure);
  const std::int64_t stored = source.stored();
  std::int64_t kept = stored;
  Array places;
  if (stored > 0 && (structure.recipe().pads() || decoded.shape.overhangs)) {
    const Storage values = structure.recipe().pads() ? plain(context, source.values(), source.dtype()) : Storage();
    places = zeros(context, index_dtype_for(stored), {stored + 1});
    run(context, stored, ops::MarkKept{decoded.arrays, values_of(values.view()), indices_of(places)}, decoded.shape);
    kept = sum_before_each(context, places);
  }
  Entries entries(context, target, kept, stored);
  run(context, stored, ops::WriteKeys{decoded.arrays, indices_of(places), entries.keys, indices_of(entries.origins)},
      decoded.shape);
  places = {};
  entries.sort(context, structure.is_canonical);
  return entries;
}

}  // namespace gnomon::sparse
