#pragma once

// Moves a warp's matrices between global memory and registers. They pass through a tile of shared memory, so that the
// warp touches global memory in the order in which it lies.

#include <dense/kernels/small.cuh>

namespace gnomon::kernels::dense {

inline constexpr int warps_a_block = 2;

/// The elements that each thread has in the tile. It is odd, so that threads use different banks.
GNOMON_HOST_DEVICE constexpr int tile_pitch(int rows, int columns, int team_size) {
  return (divide_up(rows, team_size) * columns) | 1;
}

#if defined(__CUDACC__)

template <class Element>
__device__ __forceinline__ void start_copy(Element* shared, const Element* global) {
#if __CUDA_ARCH__ >= 800
  asm volatile(
      "cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(static_cast<unsigned>(__cvta_generic_to_shared(shared))),
      "l"(global), "n"(sizeof(Element)));
#else
  *shared = *global;
#endif
}

__device__ __forceinline__ void finish_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
  __syncwarp();
}

/// `Config` has the type T, the job() and three numbers: team_size, chunk, and the columns that a warp solves for.
template <class Config>
class WarpIo {
  static constexpr int size = Config::team_size;
  static constexpr int teams = 32 / size;

 public:
  using T = typename Config::T;
  using Team = Choose<size == 1, device::ThreadTeam, device::WarpTeam<larger(size, 2)>>;
  static constexpr int rows = Config::job().rows;
  static constexpr int columns = Config::job().columns;
  static constexpr int chunk = Config::chunk;

  __device__ __forceinline__ WarpIo(const JobArguments& arguments, void* shared) : arguments_(arguments) {
    constexpr int groups = larger(divide_up(Config::job().ports[x].columns, Config::warp_columns), 1);
    const long long warp = static_cast<long long>(blockIdx.x) * warps_a_block + threadIdx.x / 32;
    group_ = static_cast<int>(warp % groups);
    first_ = warp / groups * teams;
    live_ = static_cast<int>(arguments.members - first_ < teams ? arguments.members - first_ : teams);
    tile_ = static_cast<T*>(shared) + threadIdx.x / 32 * 32 * tile_pitch(rows, larger(columns, chunk), size);
  }

  [[nodiscard]] __device__ __forceinline__ bool has_work() const { return live_ > 0; }
  static __device__ __forceinline__ constexpr Job job() { return Config::job(); }
  static __device__ __forceinline__ Team team() {
    if constexpr (size == 1) {
      return {};
    } else {
      return Team(threadIdx.x);
    }
  }
  [[nodiscard]] __device__ __forceinline__ int first_column() const { return group_ * Config::warp_columns; }
  [[nodiscard]] __device__ __forceinline__ int end_column(Port port) const {
    return smaller(job().ports[port].columns, first_column() + Config::warp_columns);
  }

  template <Port Which, class Element, int Width>
  __device__ __forceinline__ void load(device::Matrix<Element, rows, Width, Team>& matrix, int first = 0) const {
    constexpr Layout layout = Config::job().ports[Which];
    constexpr Fill fill = Which == a ? Config::job().fill : Fill::general;
    if constexpr (layout.exists) {
      __syncwarp();
      for_each_element<Which, Element, Width>(first, [&](Element* global, Element* shared, int i, int j) {
        if (is_read(fill, i, j)) start_copy(shared, global);
      });
      finish_copies();
      // Threads past the end of the batch repeat the first matrix, so that they iterate no longer than it does.
      const int member = lane() / size < live_ ? lane() / size : 0;
      const auto read = [&](int i, int j) {
        return conjugate<layout.conjugate>(*in_tile<Element, Width>(member, i, j));
      };
      matrix.for_each([&](int i, int j, Element& element) {
        if ((layout.rows < rows && i >= layout.rows) || (layout.columns % Width != 0 && first + j >= layout.columns))
          return;
        if constexpr (fill == Fill::general) {
          element = read(i, j);
        } else {
          element = filled<Element>(fill, i, j, read);
        }
      });
    }
  }

  template <Port Which, class Element, int Width>
  __device__ __forceinline__ void store(device::Matrix<Element, rows, Width, Team>& matrix, int first = 0,
                                        Fill fill = Fill::general) const {
    constexpr Layout layout = Config::job().ports[Which];
    if constexpr (layout.exists) {
      if (Which != x && group_ > 0) return;
      __syncwarp();
      for_slots(matrix, [&](int slot) {
        GNOMON_UNROLL
        for (int j = 0; j < Width; ++j) {
          const int i = matrix.row(slot);
          *in_tile<Element, Width>(lane() / size, i, j) = conjugate<layout.conjugate>(
              choose(is_read(fill, i, j), matrix(slot, j), number<Element>(i == j ? 1 : 0)));
        }
      });
      __syncwarp();
      for_each_element<Which, Element, Width>(first,
                                              [](Element* global, Element* shared, int, int) { *global = *shared; });
    }
  }

  template <Port Which, class Element>
  __device__ __forceinline__ void store_scalar(const Element& value) const {
    constexpr Layout layout = Config::job().ports[Which];
    if (layout.exists && speaks()) static_cast<Element*>(arguments_.ports[Which])[member() * layout.member] = value;
  }

  __device__ __forceinline__ void report(int status) const {
    if (speaks()) arguments_.reports.note(member(), status, job().is_first_status);
  }

 private:
  static __device__ __forceinline__ int lane() { return static_cast<int>(threadIdx.x % 32); }
  [[nodiscard]] __device__ __forceinline__ long long member() const { return first_ + lane() / size; }
  [[nodiscard]] __device__ __forceinline__ bool speaks() const {
    return lane() % size == 0 && lane() / size < live_ && group_ == 0;
  }

  template <class Element, int Width>
  [[nodiscard]] __device__ __forceinline__ Element* in_tile(unsigned member, unsigned i, unsigned j) const {
    return reinterpret_cast<Element*>(tile_) +
           ((member * size + i % size) * tile_pitch(rows, Width, size) + i / size * Width + j);
  }

  /// Spreads the elements of `Width` columns, from `first`, over the warp in the order of global memory.
  template <Port Which, class Element, int Width, class Visit>
  __device__ __forceinline__ void for_each_element(int first, const Visit& visit) const {
    constexpr Layout layout = Config::job().ports[Which];
    constexpr unsigned height = layout.rows;
    constexpr unsigned width = smaller(Width, layout.columns);
    constexpr bool by_rows = layout.column * layout.column <= layout.row * layout.row;
    constexpr bool is_dense = layout.member == height * width && (height == 1 || layout.row == (by_rows ? width : 1)) &&
                              (width == 1 || layout.column == (by_rows ? 1 : height));
    Element* start = static_cast<Element*>(arguments_.ports[Which]) + first_ * layout.member + first * layout.column;
    GNOMON_UNROLL
    for (unsigned turn = 0; turn < divide_up(teams * height * width, 32); ++turn) {
      const unsigned index = turn * 32 + lane();
      const unsigned member = index / (height * width);
      const unsigned within = index % (height * width);
      const unsigned i = by_rows ? within / width : within % height;
      const unsigned j = by_rows ? within % width : within / height;
      if (index >= live_ * height * width || (layout.columns % width != 0 && first + j >= layout.columns)) continue;
      visit(is_dense ? start + index : start + (member * layout.member + i * layout.row + j * layout.column),
            in_tile<Element, Width>(member, i, j), i, j);
    }
  }

  const JobArguments& arguments_;
  T* tile_;
  long long first_;
  int live_;
  int group_;
};

template <class Config>
__device__ __forceinline__ void run_on_warps(const JobArguments& arguments) {
  extern __shared__ __align__(16) char shared[];
  WarpIo<Config> io(arguments, shared);
  if (io.has_work()) run_job<Config::job().kind>(io);
}

#endif

}  // namespace gnomon::kernels::dense
