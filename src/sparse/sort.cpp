// The CPU's radix sort: one pass by the highest bits, shared among the threads, and then each part within its cache.

#include <bit>
#include <numeric>

#include "core/geometry.hpp"
#include "sparse/cpu_parts.hpp"

namespace gnomon::sparse {
namespace {

using ops::Word;

template <class Origin>
struct Items {
  Word* keys;
  Origin* origins;

  Items operator+(std::int64_t offset) const { return {keys + offset, origins + offset}; }
};

struct Digit {
  int shift;
  int bits;

  [[nodiscard]] std::size_t values() const { return std::size_t{1} << bits; }
  std::size_t operator()(Word key) const { return key >> shift & (values() - 1); }
};

constexpr int most_bits = 11;

void tally(const Word* keys, std::int64_t count, Digit digit, std::int64_t* tallies) {
  for (std::int64_t i = 0; i < count; ++i) ++tallies[digit(keys[i])];
}

/// `places` become the ends of the digits' parts.
template <class Origin>
void distribute(Items<Origin> from, std::int64_t count, Digit digit, std::int64_t* places, Items<Origin> to) {
  for (std::int64_t i = 0; i < count; ++i) {
    const std::int64_t place = places[digit(from.keys[i])]++;
    to.keys[place] = from.keys[i];
    to.origins[place] = from.origins[i];
  }
}

/// `from` may be `to`.
template <class Origin>
void insert_in_order(Items<Origin> from, std::int64_t count, Word mask, Items<Origin> to) {
  for (std::int64_t i = 0; i < count; ++i) {
    const Word key = from.keys[i];
    const Origin origin = from.origins[i];
    std::int64_t place = i;
    for (; place > 0 && (to.keys[place - 1] & mask) > (key & mask); --place) {
      to.keys[place] = to.keys[place - 1];
      to.origins[place] = to.origins[place - 1];
    }
    to.keys[place] = key;
    to.origins[place] = origin;
  }
}

/// Leaves the result in `to`, which is one of the other two.
template <class Origin>
void sort_part(Items<Origin> items, Items<Origin> spare, std::int64_t count, int low, int high, Items<Origin> to) {
  constexpr std::int64_t few = 24;
  if (count <= few || low == high) {
    insert_in_order(items, count, low == high ? 0 : ~Word{0} >> (64 - high) >> low << low, to);
    return;
  }
  const int bits = std::min({high - low, most_bits, static_cast<int>(std::bit_width(static_cast<Word>(count)))});
  const Digit digit{high - bits, bits};
  std::array<std::int64_t, 1 << most_bits> places;
  std::fill_n(places.begin(), digit.values(), 0);
  tally(items.keys, count, digit, places.data());
  std::exclusive_scan(places.begin(), places.begin() + digit.values(), places.begin(), std::int64_t{0});
  distribute(items, count, digit, places.data(), spare);
  // Short parts that are neighbours are finished by one insertion sort.
  const Word mask = ~Word{0} >> (64 - high) >> low << low;
  std::int64_t done = 0;
  for (std::size_t value = 0; value < digit.values(); ++value) {
    const std::int64_t begin = value == 0 ? 0 : places[value - 1];
    if (places[value] - begin <= few) continue;
    insert_in_order(spare + done, begin - done, mask, to + done);
    done = places[value];
    sort_part(spare + begin, items + begin, done - begin, low, digit.shift, to + begin);
  }
  insert_in_order(spare + done, count - done, mask, to + done);
}

template <class Origin>
void sort(int threads, Items<Origin> items, Items<Origin> spare, std::int64_t count, int low, int high) {
  if (count < 4 * items_worth_a_thread) {
    sort_part(items, spare, count, low, high, items);
    return;
  }
  const int bits = std::min(high - low, most_bits);
  const Digit digit{high - bits, bits};
  const std::int64_t each = std::max(divide_up(count, threads), items_worth_a_thread);
  const std::int64_t shares = divide_up(count, each);
  std::vector<std::int64_t> places(shares * digit.values());
  const auto for_each_share = [&](const auto& work) {
    for_each_part(threads, shares, [&](std::int64_t share) {
      work(items + share * each, std::min(each, count - share * each), &places[share * digit.values()]);
    });
  };
  for_each_share(
      [&](Items<Origin> own, std::int64_t size, std::int64_t* tallies) { tally(own.keys, size, digit, tallies); });
  sum_by_buckets(places, digit.values());
  for_each_share(
      [&](Items<Origin> own, std::int64_t size, std::int64_t* starts) { distribute(own, size, digit, starts, spare); });
  const std::span ends = std::span(places).last(digit.values());
  parallel_for(threads, std::ssize(ends), 1, [&](std::int64_t first, std::int64_t last, int) {
    for (std::int64_t value = first; value < last; ++value) {
      const std::int64_t begin = value == 0 ? 0 : ends[value - 1];
      sort_part(spare + begin, items + begin, ends[value] - begin, low, digit.shift, items + begin);
    }
  });
}

}  // namespace

void sort_by_bits(const Context& context, Array& keys, Array& origins, int low, int high) {
  if (keys.size() < 2 || low >= high) return;
  if (context.device().is_cuda()) {
    gpu_sort_by_bits(context, keys, origins, low, high);
    return;
  }
  const Array spare_keys = empty(context, keys.spec());
  const Array spare_origins = empty(context, origins.spec());
  const auto with = [&]<class Origin>(Origin /*type*/) {
    sort<Origin>(context.threads(), {keys.data<Word>(), origins.data<Origin>()},
                 {spare_keys.data<Word>(), spare_origins.data<Origin>()}, keys.size(), low, high);
  };
  origins.dtype() == Dtype::int32 ? with(std::int32_t{}) : with(std::int64_t{});
}

}  // namespace gnomon::sparse
