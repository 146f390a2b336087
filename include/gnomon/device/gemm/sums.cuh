#pragma once

#include <gnomon/device/gemm/copy.cuh>

namespace gnomon::device {
namespace detail {

struct Unchecked {};

inline constexpr int most_shared_bytes = 227 << 10;

/// How a block's warps share out a product, in patches of 16 x 8 sums.
struct WarpGrid {
  int warp_rows;
  int warp_columns;
  /// Of each warp.
  int patch_rows;
  int patch_columns;
};

/// The grid with the fewest sums for each thread, and then the fewest loads.
GNOMON_HOST_DEVICE constexpr WarpGrid spread_warps(int m, int n, int warps) {
  const auto cost = [](const WarpGrid& grid) {
    return 4096LL * grid.patch_rows * grid.patch_columns + 2LL * grid.patch_rows + grid.patch_columns;
  };
  WarpGrid best{1, 1, divide_up(m, 16), divide_up(n, 8)};
  for (int rows = 1; rows <= warps; ++rows) {
    const WarpGrid grid{rows, warps / rows, divide_up(m, 16 * rows), divide_up(n, 8 * (warps / rows))};
    if (cost(grid) < cost(best)) best = grid;
  }
  return best;
}

GNOMON_HOST_DEVICE constexpr int suggested_threads(int m, int n) {
  int threads = 32;
  while (threads < 256 && 32 * threads < m * n) threads *= 2;
  return threads;
}

}  // namespace detail

/// What BlockGemm and PipelinedGemm have in common: M x N sums, in the registers of a block's threads.
///
/// Each thread declares `Storage sums{}`. The functions below also take a `StorageOf` another type.
template <class Sum, int M, int N, int Threads, int WarpRows, int WarpColumns>
class GemmSums {
  static_assert(M > 0 && N > 0, "a product has at least one row and one column");
  static_assert(Threads >= 32 && Threads <= 1024 && Threads % 32 == 0, "a product takes 1 to 32 whole warps");

 public:
  using value_type = Sum;
  static constexpr int m = M;
  static constexpr int n = N;
  /// The threads to launch in each block.
  static constexpr int block_size = Threads;
  static constexpr int patch_rows = detail::divide_up(M, 16 * WarpRows);
  static constexpr int patch_columns = detail::divide_up(N, 8 * WarpColumns);
  static constexpr int storage_size = 4 * patch_rows * patch_columns;
  static_assert(storage_size <= 512, "a thread holds at most 512 sums: give the product more threads");
  /// Products that share out their sums differently have different types of it, so that they cannot be confused.
  template <class T>
  struct StorageOf {
    T items[storage_size];
    GNOMON_INLINE T& operator[](int place) { return items[place]; }
    GNOMON_INLINE const T& operator[](int place) const { return items[place]; }
  };
  using Storage = StorageOf<Sum>;

  /// Whether some places in a thread's storage hold no sum.
  static constexpr bool has_gaps = M % (16 * WarpRows) != 0 || N % (8 * WarpColumns) != 0;

#if defined(__CUDACC__)
  __device__ __forceinline__ explicit GemmSums(unsigned thread) : thread_(thread) {
    const unsigned in_block = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
    const bool is_own = thread == in_block % Threads || (blockDim.x >= Threads && thread % 32 == in_block % 32);
    detail::stop_unless(blockDim.x * blockDim.y * blockDim.z >= Threads && (thread >= Threads || is_own),
                        "a product needs block_size threads in whole warps, each with its own number");
  }

  __device__ __forceinline__ GemmSums(unsigned thread, detail::Unchecked) : thread_(thread) {}

  /// False for threads past block_size, and for warps that the shape leaves over.
  __device__ __forceinline__ bool is_active() const { return thread_ < 32 * WarpRows * WarpColumns; }

  /// Which sum a place in this thread's storage is for, and whether there is such a sum.
  __device__ __forceinline__ int row_of(int place) const {
    return first_row(place / 4 / patch_columns) + lane() / 4 + place / 2 % 2 * 8;
  }
  __device__ __forceinline__ int column_of(int place) const {
    return first_column(place / 4 % patch_columns) + lane() % 4 * 2 + place % 2;
  }
  __device__ __forceinline__ bool holds(int place) const {
    return is_active() && (!has_gaps || (row_of(place) < M && column_of(place) < N));
  }

  /// Calls visit(row, column, T&) for each sum that this thread holds.
  template <class T, class Visit>
  __device__ __forceinline__ void for_each(StorageOf<T>& sums, const Visit& visit) const {
    GNOMON_UNROLL
    for (int place = 0; place < storage_size; ++place) {
      if (holds(place)) visit(row_of(place), column_of(place), sums[place]);
    }
  }

  /// From a Tile or a MatrixView of any type.
  template <class From, class T>
  __device__ __forceinline__ void load(const From& from, StorageOf<T>& sums) const {
    GNOMON_UNROLL
    for (int place = 0; place < storage_size; ++place) sums[place] = T{};
    visit_elements<true, false>(from, [&](int place, auto& element) { sums[place] = detail::convert<T>(element); });
  }

  template <class T, class To>
  __device__ __forceinline__ void store(const StorageOf<T>& sums, const To& to) const {
    using Element = detail::ElementOf<To>;
    visit_elements<false, true>(to, [&](int place, auto& element) { element = detail::convert<Element>(sums[place]); });
  }

  /// c = alpha sums + beta c, in the sums' type, or in double if that alone is an integer. If beta is zero, c is
  /// not read.
  template <class Alpha, class Beta, class C>
  __device__ __forceinline__ void axpby(const Alpha& alpha, const Storage& sums, const Beta& beta, const C& c) const {
    using detail::convert;
    using Element = detail::ElementOf<C>;
    using T = detail::ForScaling<Sum, Alpha, Beta, Element>;
    const T scale = convert<T>(alpha);
    const T keep = convert<T>(beta);
    if (detail::is_nought(keep)) {
      visit_elements<false, true>(
          c, [&](int place, Element& element) { element = convert<Element>(scale * convert<T>(sums[place])); });
    } else {
      visit_elements<true, true>(c, [&](int place, Element& element) {
        element = convert<Element>(scale * convert<T>(sums[place]) + keep * convert<T>(element));
      });
    }
  }

  /// Starts a copy between a Tile and a MatrixView or another Tile, of any types and orders.
  template <class From, class To>
  __device__ __forceinline__ void copy(const From& from, const To& to) const {
    detail::copy_matrix<Threads>(thread_, from, to);
  }

  /// Waits for the block's copies and for its threads, which must all call it.
  static __device__ __forceinline__ void wait_for_copies() {
    detail::group_copies();
    detail::await_copies<0>();
    __syncthreads();
  }

  __device__ __forceinline__ unsigned thread() const { return thread_; }
  __device__ __forceinline__ int lane() const { return thread_ % 32; }
  /// Of one of this warp's patches. Warps take turns down the rows, as wgmma has them.
  __device__ __forceinline__ int first_row(int patch) const {
    return (patch * WarpRows + thread_ / 32 % WarpRows) * 16;
  }
  __device__ __forceinline__ int first_column(int patch) const {
    return (thread_ / 32 / WarpRows % WarpColumns * patch_columns + patch) * 8;
  }

 private:
  /// Calls visit(place, element&) for the matrix's elements whose sums this thread holds.
  template <bool Reads, bool Writes, class AnyMatrix, class Visit>
  __device__ __forceinline__ void visit_elements(const AnyMatrix& matrix, const Visit& visit) const {
    if constexpr (detail::is_tile<AnyMatrix>) {
      static_assert(AnyMatrix::rows == M && AnyMatrix::columns == N, "the tile is not of the sums' shape");
    }
    using Element = detail::ElementOf<AnyMatrix>;
    const auto visit_by = [&](auto run, bool may_leave) {
      using Run = decltype(run);
      constexpr int count = sizeof(Run) / sizeof(Element);
      GNOMON_UNROLL
      for (int place = 0; place < storage_size; place += count) {
        if (!holds(place) || (may_leave && !detail::contains(matrix, row_of(place), column_of(place)))) continue;
        Run& there = reinterpret_cast<Run&>(const_cast<Element&>(matrix(row_of(place), column_of(place))));
        if constexpr (Reads) run = there;
        GNOMON_UNROLL
        for (int i = 0; i < count; ++i) visit(place + i, run.items[i]);
        if constexpr (Writes) there = run;
      }
    };
    static_assert(!Writes || detail::is_same<Element, typename AnyMatrix::value_type>, "the matrix is const");
    if constexpr (AnyMatrix::order == Order::row_major && N % 2 == 0 && sizeof(Element) <= 8) {
      if (matrix.is_aligned_to(2 * sizeof(Element)) && detail::contains(matrix, M - 1, N - 1)) {
        return visit_by(detail::Neighbours<Element, 2>{}, false);
      }
    }
    struct Single {
      Element items[1];
    };
    visit_by(Single{}, !detail::is_tile<AnyMatrix>);
  }

  unsigned thread_;
#endif
};

}  // namespace gnomon::device
