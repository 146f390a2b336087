#pragma once

// A warp's share of a product of two tiles in shared memory: Rows x Columns fragments of 16 x 8 sums.
// Each kind of unit has add<Depth>(a, b), and for_each(visit), which gives each sum with its row and column.

#include <gnomon/device/instructions.cuh>
#include <tensor/kernels/operators.cuh>

namespace gnomon::kernels {

using device::detail::await_copies;
using device::detail::group_copies;
using device::detail::load_matrices;
using device::detail::multiply_add;
using device::detail::multiply_add_packed;
using device::detail::shared_memory;
using device::detail::start_copy;

/// A tile of a or b. A line is one of a's rows or b's columns. Either the sums or the lines adjoin.
template <class From, class Element, bool SumsAdjoin, int Pitch>
struct SharedTile {
  using Type = Element;
  static constexpr bool sums_adjoin = SumsAdjoin;

  const Element* first;

  [[nodiscard]] __device__ const Element* at(int line, int k) const {
    return first + (SumsAdjoin ? line * Pitch + k : k * Pitch + line);
  }
  template <class Sum>
  static __device__ Sum value(const Element& held) {
    return From::template value<Sum>(held);
  }
};

__device__ __forceinline__ int lane_of_warp() { return static_cast<int>(threadIdx.x % 32); }

/// Calls visit(row, column, i, j, item) for the sums that tensor cores leave with this lane.
template <int Rows, int Columns, class Visit>
__device__ __forceinline__ void for_each_item(const Visit& visit) {
  GNOMON_UNROLL
  for (int index = 0; index < Rows * Columns * 4; ++index) {
    const int i = index / (Columns * 4);
    const int j = index / 4 % Columns;
    const int item = index % 4;
    visit(16 * i + 8 * (item / 2) + lane_of_warp() / 4, 8 * j + lane_of_warp() % 4 * 2 + item % 2, i, j, item);
  }
}

/// For float64 and TF32, real or complex.
template <class Sum, class Part, int Rows, int Columns>
struct TensorCores {
  static constexpr int parts = sizeof(Sum) / sizeof(Part);
  Part sums[parts][Rows][Columns][4] = {};

  template <int Count, class Tile>
  static __device__ __forceinline__ void load(Part (&words)[parts][Count], const Tile& tile, int line, int k) {
    GNOMON_UNROLL
    for (int i = 0; i < Count; ++i) {
      const Sum value = Tile::template value<Sum>(
          *tile.at(line + lane_of_warp() / 4 + 8 * (i % (Count / 2)), k + lane_of_warp() % 4 + 4 * (i / (Count / 2))));
      if constexpr (parts == 2) {
        words[0][i] = value.re;
        words[1][i] = value.im;
      } else {
        words[0][i] = value;
      }
    }
  }

  template <int Depth, class A, class B>
  __device__ __forceinline__ void add(const A& a, const B& b) {
    GNOMON_UNROLL
    for (int k = 0; k < Depth; k += 8) {
      Part left[Rows][parts][4];
      GNOMON_UNROLL
      for (int i = 0; i < Rows; ++i) load(left[i], a, 16 * i, k);
      GNOMON_UNROLL
      for (int j = 0; j < Columns; ++j) {
        Part right[parts][2];
        load(right, b, 8 * j, k);
        GNOMON_UNROLL
        for (int i = 0; i < Rows; ++i) {
          multiply_add(sums[0][i][j], left[i][0], right[0]);
          if constexpr (parts == 2) {
            const Part negated[2] = {-right[1][0], -right[1][1]};
            multiply_add(sums[1][i][j], left[i][0], right[1]);
            multiply_add(sums[0][i][j], left[i][1], negated);
            multiply_add(sums[1][i][j], left[i][1], right[0]);
          }
        }
      }
    }
  }

  template <class Visit>
  __device__ __forceinline__ void for_each(const Visit& visit) const {
    for_each_item<Rows, Columns>([&](int row, int column, int i, int j, int item) {
      if constexpr (parts == 2) {
        visit(row, column, Sum{sums[0][i][j][item], sums[1][i][j][item]});
      } else {
        visit(row, column, sums[0][i][j][item]);
      }
    });
  }
};

/// For two tiles of float16, or of bfloat16.
template <class Sum, class Part, int Rows, int Columns>
struct HalfTensorCores : TensorCores<Sum, Part, Rows, Columns> {
  template <int Count, class Tile>
  static __device__ __forceinline__ void load(unsigned (&words)[Count], const Tile& tile, int line, int k) {
    const int matrix = lane_of_warp() / 8 % Count;
    const int row = lane_of_warp() % 8;
    line += matrix % (Count / 2) * 8;
    k += matrix / (Count / 2) * 8;
    load_matrices<!Tile::sums_adjoin>(words, Tile::sums_adjoin ? tile.at(line + row, k) : tile.at(line, k + row));
  }

  template <int Depth, class A, class B>
  __device__ __forceinline__ void add(const A& a, const B& b) {
    GNOMON_UNROLL
    for (int k = 0; k < Depth; k += 16) {
      unsigned left[Rows][4];
      GNOMON_UNROLL
      for (int i = 0; i < Rows; ++i) load(left[i], a, 16 * i, k);
      GNOMON_UNROLL
      for (int j = 0; j < Columns; ++j) {
        unsigned right[2];
        load(right, b, 8 * j, k);
        GNOMON_UNROLL
        for (int i = 0; i < Rows; ++i)
          multiply_add_packed<typename A::Type, typename A::Type>(this->sums[0][i][j], left[i], right);
      }
    }
  }
};

/// Plain arithmetic, for any types. A lane's lines come in runs, each of which one access loads.
template <class Sum, int Rows, int Columns, int RowRun, int ColumnRun>
struct PlainCores {
  static constexpr int depth = 16 / sizeof(Sum);
  Sum sums[2 * Rows][2 * Columns] = {};

  template <int Lanes, int Run>
  static __device__ __forceinline__ int line(int lane, int own) {
    return (own / Run * Lanes + lane) * Run + own % Run;
  }

  template <int Lanes, int Run, int Count, class Tile>
  static __device__ __forceinline__ void load(Sum (&values)[Count][depth], const Tile& tile, int lane, int k) {
    using Element = typename Tile::Type;
    constexpr int width = Tile::sums_adjoin ? device::detail::smaller(depth, 16 / sizeof(Element)) : Run;
    GNOMON_UNROLL
    for (int index = 0; index < Count * depth; index += width) {
      const int own = Tile::sums_adjoin ? index / depth : index % Count;
      const int deep = Tile::sums_adjoin ? index % depth : index / Count;
      const auto pack = *reinterpret_cast<const Pack<Element, width>*>(tile.at(line<Lanes, Run>(lane, own), k + deep));
      GNOMON_UNROLL
      for (int item = 0; item < width; ++item)
        (Tile::sums_adjoin ? values[own][deep + item] : values[own + item][deep]) =
            Tile::template value<Sum>(pack.items[item]);
    }
  }

  static __device__ __forceinline__ void accumulate(Sum& sum, const Sum& a, const Sum& b) {
    if constexpr (is_complex_type<Sum>) {
      sum = {sum.re + a.re * b.re - a.im * b.im, sum.im + a.re * b.im + a.im * b.re};
    } else {
      sum += a * b;
    }
  }

  template <int Depth, class A, class B>
  __device__ __forceinline__ void add(const A& a, const B& b) {
    // Unrolled whole, it would take long to compile and would not fit the instruction cache.
    _Pragma("unroll 2") for (int k = 0; k < Depth; k += depth) {
      Sum left[2 * Rows][depth];
      Sum right[2 * Columns][depth];
      load<8, RowRun>(left, a, lane_of_warp() / 4, k);
      load<4, ColumnRun>(right, b, lane_of_warp() % 4, k);
      GNOMON_UNROLL
      for (int index = 0; index < depth * 4 * Rows * Columns; ++index) {
        const int deep = index / (4 * Rows * Columns);
        const int i = index / (2 * Columns) % (2 * Rows);
        const int j = index % (2 * Columns);
        accumulate(sums[i][j], left[i][deep], right[j][deep]);
      }
    }
  }

  template <class Visit>
  __device__ __forceinline__ void for_each(const Visit& visit) const {
    GNOMON_UNROLL
    for (int index = 0; index < 4 * Rows * Columns; ++index) {
      const int i = index / (2 * Columns);
      const int j = index % (2 * Columns);
      visit(line<8, RowRun>(lane_of_warp() / 4, i), line<4, ColumnRun>(lane_of_warp() % 4, j), sums[i][j]);
    }
  }
};

}  // namespace gnomon::kernels
