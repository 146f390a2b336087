#pragma once

// The CPU's loops for formats in which a thread finds whole rows. Each takes one member and one repeat.

#include "core/geometry.hpp"
#include "core/simd.hpp"
#include "sparse/kernels/product.cuh"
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

/// Segments of columns. `rows` names the row of each, unless they are all the rows in order.
template <class T, class Index>
class SegmentedRows {
 public:
  SegmentedRows(const ops::Product& product, const Index* positions, std::int64_t segments, const Index* columns,
                const Index* rows)
      : product_(product), positions_(positions), segments_(segments), columns_(columns), rows_(rows) {}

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
    const auto with = [&](const auto& finish) {
      for (std::int64_t segment = first; segment < last; ++segment) {
        const std::int64_t end = positions_[segment + 1];
        T sum{};
        T other{};
        for (; at + 2 <= end; at += 2) {
          sum = sum + values[at] * x[columns[at]];
          other = other + values[at + 1] * x[columns[at + 1]];
        }
        if (at < end) sum = sum + values[at] * x[columns[at]];
        at = end;
        finish(sum + other, *row_of_c(segment));
      }
    };
    if (ops::is_zero(product_.beta) && product_.alpha.re == 1 && product_.alpha.im == 0) {
      with([](const T& sum, T& c) { c = sum; });
    } else {
      with([&](const T& sum, T& c) { ops::finish(product_, sum, c); });
    }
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
