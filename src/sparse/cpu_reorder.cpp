// The CPU's fast path among COO, CSR and CSC. One pass deals the elements into buckets of neighbouring rows, or
// columns, and then each bucket is sorted within the cache.

#include <bit>
#include <cstring>
#include <numeric>

#include "sparse/cpu_parts.hpp"
#include "sparse/fast_paths.hpp"

namespace gnomon::sparse {
namespace {

template <std::size_t Bytes>
class Reordering {
  using Value = std::array<std::byte, Bytes>;
  struct Element {
    std::int32_t minor;
    Value value;
  };

 public:
  Reordering(const Context& context, const Tensor& source, int major)
      : context_(context),
        source_(*source.structure()),
        given_(plain(context, source.values(), source.dtype())),
        major_(major),
        extent_(source.shape()[major]),
        shift_(std::max(static_cast<int>(std::bit_width<std::uint64_t>(extent_ - 1)) - 9, 0)),
        majors_(empty(context, Dtype::int32, {source.stored()})),
        minors_(empty(context, majors_.spec())),
        values_(empty(context, source.dtype(), majors_.shape())),
        positions_(zeros(context, Dtype::int32, {extent_ + 1})) {}

  /// Its elements may repeat.
  Tensor sorted(const Format& format) {
    const std::vector<std::int64_t> ends = deal();
    parallel_for(context_.threads(), std::ssize(ends), 1, [&](std::int64_t first, std::int64_t last, int) {
      std::vector<Element> room;
      for (std::int64_t bucket = first; bucket < last; ++bucket)
        sort(bucket, bucket == 0 ? 0 : ends[bucket - 1], ends[bucket], room);
    });
    const bool is_listed = format.levels()[0].kind == LevelKind::compressed;
    std::vector<LevelStorage> levels(2);
    if (is_listed) levels[0].coordinates = majors_;
    if (!is_listed) levels[1].positions = positions_;
    levels[1].coordinates = minors_;
    return {context_, format, source_.shape, levels, values_};
  }

 private:
  /// Calls `visit(position, major, minor)`.
  template <class Visit>
  void walk(std::int64_t begin, std::int64_t end, const Visit& visit) const {
    const auto* inner = static_cast<const std::int32_t*>(source_.coordinates(1).data);
    const auto each = [&, keeps_order = source_.format.levels()[0].expression.dimension == major_](std::int64_t i,
                                                                                                   std::int32_t outer) {
      visit(i, keeps_order ? outer : inner[i], keeps_order ? inner[i] : outer);
    };
    if (source_.levels[0].storage.coordinates) {
      for (const auto* outer = static_cast<const std::int32_t*>(source_.coordinates(0).data); begin < end; ++begin)
        each(begin, outer[begin]);
    } else {
      for_each_in_segments(static_cast<const std::int32_t*>(source_.segments(1).data), source_.parents(1), begin, end,
                           each);
    }
  }

  /// Returns where each bucket ends.
  std::vector<std::int64_t> deal() const {
    const std::int64_t count = values_.size();
    const std::int64_t buckets = ((extent_ - 1) >> shift_) + 1;
    const std::int64_t shares = std::min<std::int64_t>(context_.threads(), parts_for(context_.threads(), count));
    std::vector<std::int64_t> places(shares * buckets);
    const auto for_each_element = [&](const auto& visit) {
      for_each_part(context_.threads(), shares, [&](std::int64_t share) {
        walk(share_of(count, share, shares), share_of(count, share + 1, shares),
             [visit, own = &places[share * buckets], shift = shift_](std::int64_t i, std::int32_t major,
                                                                     std::int32_t minor) {
               visit(own[major >> shift]++, i, major, minor);
             });
      });
    };
    for_each_element([](auto...) {});
    sum_by_buckets(places, buckets);
    for_each_element([majors = majors_.data<std::int32_t>(), minors = minors_.data<std::int32_t>(),
                      to = static_cast<Value*>(values_.data()), from = static_cast<const Value*>(given_.view().data())](
                         std::int64_t place, std::int64_t i, std::int32_t major, std::int32_t minor) {
      majors[place] = major;
      minors[place] = minor;
      to[place] = from[i];
    });
    return {places.end() - buckets, places.end()};
  }

  void sort(std::int64_t bucket, std::int64_t begin, std::int64_t end, std::vector<Element>& room) const {
    auto* majors = majors_.data<std::int32_t>();
    auto* minors = minors_.data<std::int32_t>();
    auto* values = static_cast<Value*>(values_.data());
    // Each becomes the end of its row.
    auto* ends = positions_.data<std::int32_t>() + 1;
    const std::int64_t first = bucket << shift_;
    const std::int64_t last = std::min((bucket + 1) << shift_, extent_);
    for (std::int64_t i = begin; i < end; ++i) ++ends[majors[i]];
    std::exclusive_scan(ends + first, ends + last, ends + first, static_cast<std::int32_t>(begin));
    room.resize(end - begin);
    for (std::int64_t i = begin; i < end; ++i) room[ends[majors[i]]++ - begin] = {minors[i], values[i]};
    for (std::int64_t major = first, at = begin; major < last; ++major) {
      const std::span row(room.data() + (at - begin), ends[major] - at);
      if (!std::ranges::is_sorted(row, {}, &Element::minor)) order(row);
      for (const Element& element : row) {
        majors[at] = static_cast<std::int32_t>(major);
        minors[at] = element.minor;
        values[at++] = element.value;
      }
    }
  }

  static void order(std::span<Element> row) {
    if (row.size() > 32) {
      std::ranges::stable_sort(row, {}, &Element::minor);
    } else {
      row.size() > 16 ? order_few<32>(row) : order_few<16>(row);
    }
  }

  /// Counting each element's place takes vectors and no branch, which for a short row is quicker than sorting.
  template <std::int32_t Most>
  static void order_few(std::span<Element> row) {
    const auto count = static_cast<std::int32_t>(row.size());
    std::array<Value, Most> values;
    std::array<std::int32_t, Most> minors{};
    std::array<std::int32_t, Most> places{};
    for (std::int32_t i = 0; i < count; ++i) {
      minors[i] = row[i].minor;
      values[i] = row[i].value;
    }
    for (std::int32_t j = 0; j < count; ++j) {
#pragma GCC unroll 1
      for (std::int32_t i = 0; i < Most; ++i) places[i] += minors[j] < minors[i] + (j < i ? 1 : 0) ? 1 : 0;
    }
    for (std::int32_t i = 0; i < count; ++i) row[places[i]] = {minors[i], values[i]};
  }

  const Context& context_;
  const Structure& source_;
  Storage given_;
  int major_;
  std::int64_t extent_;
  int shift_;
  Array majors_;
  Array minors_;
  Array values_;
  Array positions_;
};

}  // namespace

std::optional<Tensor> reordered_on_cpu(const Context& context, const Tensor& source, const Format& format) {
  if (source.index_dtype() != Dtype::int32) return std::nullopt;
  const int major = format.levels()[0].expression.dimension;
  if (source.stored() == 0 || source.shape()[major] > 4 * source.stored() ||
      std::ranges::max(source.shape()) >= 1LL << 31)
    return std::nullopt;
  switch (size_of(source.dtype())) {
    case 4: return Reordering<4>(context, source, major).sorted(format);
    case 8: return Reordering<8>(context, source, major).sorted(format);
    case 16: return Reordering<16>(context, source, major).sorted(format);
    default: return std::nullopt;
  }
}

}  // namespace gnomon::sparse
