#pragma once

// The CPU's loops for formats in which a thread finds whole rows. Each takes one member and one repeat.

#include <cstring>

#include "core/geometry.hpp"
#include "core/simd.hpp"
#include "sparse/cpu_parts.hpp"
#include "sparse/kernels/product.cuh"

namespace gnomon::sparse {

/// Segments of columns. `rows` names the row of each, unless they are all the rows in order.
template <class T, class Index>
class SegmentedRows {
 public:
  SegmentedRows(const ops::Product& product, const Index* positions, std::int64_t segments, std::int64_t longest,
                const Index* columns, const Index* rows)
      : product_(product),
        positions_(positions),
        segments_(segments),
        longest_(longest),
        columns_(columns),
        rows_(rows) {}

  /// The parts are equal in segments plus values, so a long row is shared. Its earlier pieces are added last.
  void multiply(int threads) const {
    const std::int64_t width = product_.columns;
    const std::int64_t length = segments_ + positions_[segments_] - positions_[0];
    const std::int64_t parts = parts_for(threads, length * width);
    std::vector<T> pieces((parts - 1) * width);
    const auto cut = [&](std::int64_t part) {
      const std::int64_t along = positions_[0] + share_of(length, part, parts);
      const std::int64_t segment =
          ops::first_where(std::int64_t{0}, segments_, [&](std::int64_t i) { return positions_[i + 1] + i >= along; });
      return std::pair(segment, along - segment);
    };
    for_each_part(threads, parts, [&](std::int64_t part) {
      const auto [first, begin] = cut(part);
      const auto [last, end] = cut(part + 1);
      multiply_whole(first, last, begin);
      if (part + 1 == parts) return;
      sum_segment(first == last ? begin : positions_[last], end,
                  [&](std::int64_t j, const T& sum) { pieces[part * width + j] = sum; });
    });
    for (std::int64_t part = 0; part + 1 < parts; ++part) {
      const std::int64_t segment = cut(part + 1).first;
      for (std::int64_t j = 0; j < width && segment < segments_; ++j) {
        T& c = row_of_c(segment)[j * product_.c.column];
        c = c + ops::scaled(product_.alpha, pieces[part * width + j]);
      }
    }
  }

 private:
  [[nodiscard]] T* row_of_c(std::int64_t segment) const {
    return static_cast<T*>(product_.c.data) + (rows_ != nullptr ? rows_[segment] : segment) * product_.c.row;
  }

  void multiply_whole(std::int64_t first, std::int64_t last, std::int64_t begin) const {
    if (product_.columns == 1 && product_.b.row == 1) {
      multiply_vector(first, last, begin);
      return;
    }
    with_simd_up_to_32([&]<int Bytes>() {
      for (std::int64_t segment = first, from = begin; segment < last; from = positions_[++segment]) {
        T* c = row_of_c(segment);
        sum_segment(from, positions_[segment + 1],
                    [&](std::int64_t j, const T& sum) { ops::finish(product_, sum, c[j * product_.c.column]); });
      }
    });
  }

  void multiply_vector(std::int64_t first, std::int64_t last, std::int64_t at) const {
    const T* values = static_cast<const T*>(product_.values);
    const T* x = static_cast<const T*>(product_.b.data);
    const Index* columns = columns_;
    const bool is_plain =
        ops::is_zero(product_.beta) && product_.alpha.re == 1 && product_.alpha.im == 0 && rows_ == nullptr;
    const auto for_rows = [&](std::int64_t stop, auto sum_to) {
      std::int64_t segment = std::exchange(first, stop);
      if (is_plain) {
        for (T* c = row_of_c(segment); segment < stop; c += product_.c.row) *c = sum_to(positions_[++segment]);
      }
      for (; segment < stop; ++segment) ops::finish(product_, sum_to(positions_[segment + 1]), *row_of_c(segment));
    };
    const bool are_alike = longest_ <= 16 && (longest_ - 1) * (last - first) <= positions_[last] - at;
    if constexpr (!ops::is_complex_type<T>) {
      // A row's last four values are masked, and not looped over, which spares a branch that is hard to predict.
      // They may be the next row's, so the last rows go by the other loop.
      const auto is_near_the_end = [&](std::int64_t segment) {
        return positions_[segment + 1] > positions_[segments_] - 4;
      };
      const std::int64_t stop = are_alike ? first : ops::first_where(first, last, is_near_the_end);
      with_simd_up_to_32([&]<int Bytes>() {
        using Four = Vector<T, 4 * sizeof(T)>;
        using Mask = decltype(Four{} < Four{});
        const auto four_at = [&](std::int64_t i) {
          return Four{values[i], values[i + 1], values[i + 2], values[i + 3]} *
                 Four{x[columns[i]], x[columns[i + 1]], x[columns[i + 2]], x[columns[i + 3]]};
        };
        using Lane = std::remove_reference_t<decltype(Mask{}[0])>;
        constexpr std::array<Lane, 8> masks{-1, -1, -1, -1};
        for_rows(stop, [&, i = at](std::int64_t end) mutable {
          Four sum{};
          for (; i + 4 < end; i += 4) sum += four_at(i);
          Mask mask;
          std::memcpy(&mask, &masks[4 - (end - i)], sizeof mask);
          sum += reinterpret_cast<Four>(reinterpret_cast<Mask>(four_at(i)) & mask);
          i = end;
          return (sum[0] + sum[2]) + (sum[1] + sum[3]);
        });
      });
    }
    const auto plainly = [&]<bool InPairs>() {
      for_rows(last, [&, i = std::max<std::int64_t>(at, positions_[first])](std::int64_t end) mutable {
        T sum{};
        T other{};
        for (; InPairs && i + 2 <= end; i += 2) {
          sum = sum + values[i] * x[columns[i]];
          other = other + values[i + 1] * x[columns[i + 1]];
        }
        for (; i < end; ++i) sum = sum + values[i] * x[columns[i]];
        return InPairs ? sum + other : sum;
      });
    };
    are_alike&& longest_ > 4 ? plainly.template operator()<true>() : plainly.template operator()<false>();
  }

  /// Calls `take(column, sum)` for each column from `first` on, as many at a time as stay in registers.
  template <int Width = 256 / sizeof(T), class Take>
  void sum_segment(std::int64_t begin, std::int64_t end, const Take& take, std::int64_t first = 0) const {
    for (; first + Width <= product_.columns; first += Width) {
      std::array<T, Width> sums{};
      for (std::int64_t at = begin; at < end; ++at) {
        const T value = static_cast<const T*>(product_.values)[at];
        const T* b = static_cast<const T*>(product_.b.data) + columns_[at] * product_.b.row + first;
        for (int j = 0; j < Width; ++j) sums[j] = sums[j] + value * b[j];
      }
      for (int j = 0; j < Width; ++j) take(first + j, sums[j]);
    }
    if constexpr (Width > 1) sum_segment<Width / 2>(begin, end, take, first);
  }

  const ops::Product& product_;
  const Index* positions_;
  std::int64_t segments_;
  std::int64_t longest_;
  const Index* columns_;
  const Index* rows_;
};

/// Times a vector, for diagonals that are indexed by their rows or by their columns. `sign` is -1 for the transpose.
template <class T>
void multiply_diagonals(int threads, const ops::Product& product, ops::Indices offsets, std::int64_t inner, int sign,
                        bool by_rows) {
  constexpr std::int64_t tile = 4096 / sizeof(T);
  const std::int64_t length = by_rows ? product.rows : inner;
  const std::int64_t count = product.stored / length;
  parallel_for(threads, divide_up(product.rows, tile), 1 + items_worth_a_thread / (tile * count),
               [&](std::int64_t begin, std::int64_t end, int) {
                 with_simd_up_to_32([&]<int Bytes>() {
                   for (std::int64_t first = begin * tile; first < std::min<std::int64_t>(end * tile, product.rows);
                        first += tile) {
                     const std::int64_t last = std::min<std::int64_t>(first + tile, product.rows);
                     std::array<T, tile> sums{};
                     for (std::int64_t diagonal = 0; diagonal < count; ++diagonal) {
                       const std::int64_t offset = sign * offsets[diagonal];
                       const std::int64_t start = diagonal * length + (by_rows ? 0 : offset);
                       const T* values = static_cast<const T*>(product.values);
                       const T* x = static_cast<const T*>(product.b.data);
                       for (std::int64_t i = std::max(first, -offset), stop = std::min(last, inner - offset); i < stop;
                            ++i)
                         sums[i - first] = sums[i - first] + values[start + i] * x[i + offset];
                     }
                     for (std::int64_t i = first; i < last; ++i)
                       ops::finish(product, sums[i - first], static_cast<T*>(product.c.data)[i * product.c.row]);
                   }
                 });
               });
}

/// Times a vector, for blocks in C order that fill the matrix. A `Size` of zero stands for any `height` and `width`.
template <class T, int Size>
void multiply_blocks(int threads, const ops::Product& product, ops::Indices positions, ops::Indices columns, int height,
                     int width) {
  const std::int64_t rows = product.rows / height;
  const std::int64_t parts = parts_for(threads, product.stored);
  const auto cut = [&](std::int64_t part) {
    const std::int64_t along = share_of(positions[rows] + rows, part, parts);
    return ops::first_where(std::int64_t{0}, rows, [&](std::int64_t i) { return positions[i] + i >= along; });
  };
  for_each_part(threads, parts, [&](std::int64_t part) {
    constexpr int together = std::max(Size, 1);
    const std::int64_t tall = Size > 0 ? Size : height;
    const std::int64_t wide = Size > 0 ? Size : width;
    for (std::int64_t row = cut(part) * tall, last = cut(part + 1) * tall; row < last; row += together) {
      std::array<T, together> sums{};
      for (std::int64_t at = positions[row / tall], end = positions[row / tall + 1]; at < end; ++at) {
        const T* block = static_cast<const T*>(product.values) + (at * tall + row % tall) * wide;
        const T* x = static_cast<const T*>(product.b.data) + columns[at] * wide;
        for (int i = 0; i < together; ++i) {
          T sum = block[i * wide] * x[0];
          for (std::int64_t j = 1; j < wide; ++j) sum = sum + block[i * wide + j] * x[j];
          sums[i] = sums[i] + sum;
        }
      }
      for (int i = 0; i < together; ++i)
        ops::finish(product, sums[i], static_cast<T*>(product.c.data)[(row + i) * product.c.row]);
    }
  });
}

}  // namespace gnomon::sparse
