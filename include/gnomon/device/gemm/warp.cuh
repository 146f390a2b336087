#pragma once

// A warp's part of the product of two tiles. Rows and columns past an edge repeat the last, as nobody reads their sums.

#include <gnomon/device/gemm/sums.cuh>

#if defined(__CUDACC__)

namespace gnomon::device {

/// A tile whose elements a product conjugates as it reads them.
template <class AnyTile>
struct Conjugated : AnyTile {
  __device__ __forceinline__ auto operator()(int row, int column) const {
    return conj(detail::convert<detail::Wide<typename AnyTile::value_type>>(AnyTile::operator()(row, column)));
  }
};

template <class AnyTile>
__device__ __forceinline__ Conjugated<AnyTile> conjugated(const AnyTile& tile) {
  return {tile};
}

namespace detail {

template <class Types>
GNOMON_HOST_DEVICE constexpr bool uses_tensor_cores() {
#if defined(__CUDA_ARCH__)
  // FP8's instruction came with CUDA 12.4.
  constexpr bool has_fp8 = __CUDA_ARCH__ >= 890 && 100 * __CUDACC_VER_MAJOR__ + __CUDACC_VER_MINOR__ >= 1204;
  if (__CUDA_ARCH__ < 800 || (Types::is_fp8 && !has_fp8)) return false;
#endif
  return Types::has_tensor_cores;
}

/// A tile as a product sees it: `outer` indexes a's rows or b's columns, and `k` runs along the sums.
template <class AnyTile, bool IsA>
struct Operand {
  using T = ElementOf<AnyTile>;
  using Word = Choose<sizeof(T) < 4, unsigned, T>;
  static constexpr int outer_size = IsA ? AnyTile::rows : AnyTile::columns;
  static constexpr int depth = IsA ? AnyTile::columns : AnyTile::rows;
  static constexpr bool k_adjoins = IsA == (AnyTile::order == Order::row_major);
  static constexpr int in_word = sizeof(Word) / sizeof(T);

  AnyTile tile;

  __device__ __forceinline__ decltype(auto) at(int outer, int k) const { return IsA ? tile(outer, k) : tile(k, outer); }

  /// One instruction's words for the `Width` rows or columns from `first`, and 8 words along the sums from `k`.
  template <int Width, bool IsWhole, bool HasGaps>
  __device__ __forceinline__ void load(Word (&words)[Width / 4], int lane, int first, int k) const {
    const auto inside = [](int outer, int run) { return HasGaps ? smaller(outer, outer_size - run) : outer; };
    if constexpr (IsWhole && AnyTile::is_aligned_to(16) && sizeof(T) <= 4 &&
                  (k_adjoins || (sizeof(T) == 2 && outer_size % 8 == 0))) {
      const int matrix = lane / 8 % (Width / 4);
      const int outer = first + matrix % (Width / 8) * 8;
      const int along = k + matrix / (Width / 8) * 4 * in_word;
      unsigned bits[Width / 4];
      load_matrices<!k_adjoins>(
          bits, k_adjoins ? &at(inside(outer + lane % 8, 1), along) : &at(inside(outer, 8), along + lane % 8));
      GNOMON_UNROLL
      for (int i = 0; i < Width / 4; ++i) words[i] = bits_as<Word>(bits[i]);
    } else {
      GNOMON_UNROLL
      for (int i = 0; i < Width / 4; ++i) {
        const int outer = inside(first + i % (Width / 8) * 8 + lane / 4, 1);
        const int along = k + (i / (Width / 8) * 4 + lane % 4) * in_word;
        Neighbours<T, in_word> run;
        GNOMON_UNROLL
        for (int j = 0; j < in_word; ++j) run.items[j] = IsWhole || along + j < depth ? at(outer, along + j) : T{};
        words[i] = bits_as<Word>(run);
      }
    }
  }
};

template <class Types, bool IsWhole, class Sums, class A, class B>
__device__ __forceinline__ void step_on_tensor_cores(const Sums& owner, const A& a, const B& b, int k,
                                                     typename Sums::Storage& sums) {
  using Patch = typename Sums::value_type[4];
  typename A::Word left[Sums::patch_rows][4];
  GNOMON_UNROLL
  for (int i = 0; i < Sums::patch_rows; ++i)
    a.template load<16, IsWhole, Sums::has_gaps>(left[i], owner.lane(), owner.first_row(i), k);
  GNOMON_UNROLL
  for (int j = 0; j < Sums::patch_columns; ++j) {
    typename B::Word right[2];
    b.template load<8, IsWhole, Sums::has_gaps>(right, owner.lane(), owner.first_column(j), k);
    GNOMON_UNROLL
    for (int i = 0; i < Sums::patch_rows; ++i) {
      Patch& patch = reinterpret_cast<Patch&>(sums[4 * (i * Sums::patch_columns + j)]);
      if constexpr (A::in_word > 1) {
        multiply_add_packed<typename Types::NativeA, typename Types::NativeB>(patch, left[i], right);
      } else {
        multiply_add(patch, left[i], right);
      }
    }
  }
}

template <class Sums, class A, class B>
__device__ __forceinline__ void step_plainly(const Sums& owner, const A& a, const B& b, int k,
                                             typename Sums::Storage& sums) {
  using Sum = typename Sums::value_type;
  GNOMON_UNROLL
  for (int place = 0; place < Sums::storage_size; ++place) {
    // The compiler loads each element once.
    const int row = Sums::has_gaps ? smaller(owner.row_of(place), Sums::m - 1) : owner.row_of(place);
    const int column = Sums::has_gaps ? smaller(owner.column_of(place), Sums::n - 1) : owner.column_of(place);
    const Sum x = convert<Sum>(a.at(row, k));
    const Sum y = convert<Sum>(b.at(column, k));
    Sum& sum = sums[place];
    if constexpr (has_two_parts<Sum>) {
      // In this order it is four fused operations.
      sum = {sum.re + x.re * y.re - x.im * y.im, sum.im + x.re * y.im + x.im * y.re};
    } else {
      sum += x * y;
    }
  }
}

/// sums += a b
template <class Types, class Sums, class TileA, class TileB>
__device__ __forceinline__ void multiply_by_warps(const Sums& owner, const TileA& tile_a, const TileB& tile_b,
                                                  typename Sums::Storage& sums) {
  static_assert(is_tile<TileA> && is_tile<TileB>, "a product's operands are tiles: copy a MatrixView to one");
  static_assert(TileA::rows == Sums::m && TileA::columns == TileB::rows && TileB::columns == Sums::n,
                "the tiles are not of the shapes M x K and K x N");
  static_assert(is_same<Native<ElementOf<TileA>>, Native<typename Types::a_type>> &&
                    is_same<Native<ElementOf<TileB>>, Native<typename Types::b_type>>,
                "the tiles are not of the product's types");
  if (!owner.is_active()) return;
  const Operand<TileA, true> a{tile_a};
  const Operand<TileB, false> b{tile_b};
  constexpr int depth = TileA::columns;
  constexpr int step = uses_tensor_cores<Types>() ? 8 * decltype(a)::in_word : 1;
#pragma unroll 4
  for (int k = 0; k + step <= depth; k += step) {
    if constexpr (uses_tensor_cores<Types>()) {
      step_on_tensor_cores<Types, true>(owner, a, b, k, sums);
    } else {
      step_plainly(owner, a, b, k, sums);
    }
  }
  if constexpr (depth % step != 0) step_on_tensor_cores<Types, false>(owner, a, b, depth - depth % step, sums);
}

}  // namespace detail
}  // namespace gnomon::device

#endif
