#pragma once

// Moves a warp's matrices between global memory and registers. They pass through a tile of shared memory, so that the
// warp touches global memory in the order in which it lies.

#include <dense/kernels/small.cuh>
#include <dense/kernels/small_refinement.cuh>
#include <dense/kernels/tile.cuh>

namespace gnomon::kernels::dense {

inline constexpr int warps_a_block = 2;

#if defined(__CUDACC__)

struct alignas(piece_bytes) Piece {
  unsigned words[piece_bytes / 4];
};

template <class Element>
__device__ __forceinline__ void start_copy(Element* shared, const Element* global) {
#if __CUDA_ARCH__ >= 800
  const auto address = static_cast<unsigned>(__cvta_generic_to_shared(shared));
  if constexpr (sizeof(Element) == piece_bytes) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(address), "l"(global));
  } else {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(address), "l"(global), "n"(sizeof(Element)));
  }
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

__device__ __forceinline__ unsigned lane() { return threadIdx.x % 32; }

/// The warp's shared memory.
template <class Config, class Element>
__device__ __forceinline__ Element* tile_memory() {
  extern __shared__ Piece memory[];
  return reinterpret_cast<Element*>(memory + threadIdx.x / 32 * Config::tile_pieces);
}

/// Rows move through the tile in a few wide accesses, where shuffles would take several for each element.
template <class Config>
struct TiledTeam : device::WarpTeam<Config::team_size> {
  static constexpr bool rearranges = true;
  static constexpr bool publishes_pivots = Config::team_size == 32 && sizeof(typename Config::T) > 4;
  using device::WarpTeam<Config::team_size>::WarpTeam;

  template <class T, class Write>
  static __device__ __forceinline__ const T* publish(const Write& write) {
    constexpr Tile tile(1, Config::job().columns, true, Config::team_size, sizeof(T));
    T* row = tile_memory<Config, T>() + tile.place(lane() / Config::team_size, 0, 0);
    __syncwarp();
    write(row);
    __syncwarp();
    return row;
  }

  template <class T, int Rows, int Columns>
  static __device__ __forceinline__ void permute_rows(device::Matrix<T, Rows, Columns, TiledTeam>& a,
                                                      const device::Vector<int, Rows, TiledTeam>& order) {
    const auto at = laid_down(a);
    a.for_each([&](int i, int j, T& element) { element = at(order(i / Config::team_size), j); });
  }

  template <class T, int Order>
  static __device__ __forceinline__ void transpose(device::Matrix<T, Order, Order, TiledTeam>& a) {
    const auto at = laid_down(a);
    a.for_each([&](int i, int j, T& element) { element = at(j, i); });
  }

 private:
  /// Returns a way to read any element from the tile.
  template <class T, int Rows, int Columns>
  static __device__ __forceinline__ auto laid_down(device::Matrix<T, Rows, Columns, TiledTeam>& a) {
    const auto at = [](int i, int j) -> T& {
      constexpr Tile tile(Rows, Columns, true, Config::team_size, sizeof(T));
      return tile_memory<Config, T>()[tile.place(lane() / Config::team_size, i, j)];
    };
    __syncwarp();
    a.for_each([&](int i, int j, const T& element) { at(i, j) = element; });
    __syncwarp();
    return at;
  }
};

/// `Config` has the type T, the job(), the team_size, the tile_pieces, and how many columns a warp solves for at a
/// time, its chunk, and in all, its warp_columns.
template <class Config>
class WarpIo {
  static constexpr int size = Config::team_size;
  static constexpr int teams = 32 / size;

 public:
  using T = typename Config::T;
  using Team = Choose<size == 1, device::ThreadTeam, TiledTeam<Config>>;
  static constexpr int rows = Config::job().rows;
  static constexpr int columns = Config::job().columns;
  static constexpr int chunk = Config::chunk;

  __device__ __forceinline__ explicit WarpIo(const JobArguments& arguments) : arguments_(arguments) {
    constexpr int groups = larger(divide_up(Config::job().ports[x].columns, Config::warp_columns), 1);
    const long long warp = static_cast<long long>(blockIdx.x) * warps_a_block + threadIdx.x / 32;
    group_ = static_cast<int>(warp % groups);
    rounds_ = job().broadcasts ? arguments.broadcast.rounds : 1;
    begin_round(warp / groups * teams * rounds_);
  }

  /// Goes on to the warp's next members, if the job broadcasts. Returns true if there are any, and each team's has the
  /// matrix that it had.
  __device__ __forceinline__ bool moves_on_with_same_matrices() {
    if constexpr (job().broadcasts) {
      const long long before = source_.first;
      begin_round(--rounds_ > 0 ? first_ + teams : arguments_.members);
      return has_work() && !any(source_.first != before);
    } else {
      return false;
    }
  }

  static __device__ __forceinline__ bool any(bool condition) { return device::WarpTeam<>::any(condition); }

  [[nodiscard]] __device__ __forceinline__ bool has_work() const { return live_ > 0; }
  static __device__ __forceinline__ constexpr Job job() { return Config::job(); }
  static constexpr bool may_have(Port port) { return Config::job().has(port); }
  [[nodiscard]] __device__ __forceinline__ double cutoff() const { return arguments_.cutoff; }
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
    constexpr Fill fill = Which == a || Which == metric ? Config::job().fill : Fill::general;
    if constexpr (layout.exists && job().broadcasts && Which != b) {
      // Many teams read each of these, so they come from the cache.
      const Element* global = static_cast<const Element*>(arguments_.ports[Which]) + source_.first * layout.member;
      const auto read = [&](int i, int j) {
        constexpr Layout own = Config::job().ports[Which];
        return conjugate<own.conjugate>(global[i * own.row + j * own.column]);
      };
      matrix.for_each([&](int i, int j, Element& element) {
        if (i < layout.rows) element = filled<Element>(fill, i, j, read);
      });
    } else if constexpr (layout.exists) {
      constexpr Tile tile(layout, Width, size, sizeof(Element));
      __syncwarp();
      for_each_part<Which, Element, Width>(first, fill, [](auto* global, auto* shared) { start_copy(shared, global); });
      finish_copies();
      // Threads past the end of the batch repeat the first matrix, so that they iterate no longer than it does.
      const unsigned member = lane() / size < live_ ? lane() / size : 0;
      const auto read = [&](int i, int j) {
        return conjugate<layout.conjugate>(tile_memory<Config, Element>()[tile.place(member, i, j)]);
      };
      matrix.for_each([&](int i, int j, Element& element) {
        if ((layout.rows < rows && i >= layout.rows) || (layout.columns % Width != 0 && first + j >= layout.columns))
          return;
        // Reading what is not used spares a branch.
        const Element own = read(i, j);
        const Element opposite = mirrors(fill) ? read(j, i) : own;
        element = filled<Element>(fill, i, j, [&](int row, int) { return choose(row == i, own, opposite); });
      });
    }
  }

  template <Port Which, class Element, int Height, int Width>
  __device__ __forceinline__ void store(device::Matrix<Element, Height, Width, Team>& matrix, int first = 0,
                                        Fill fill = Fill::general) const {
    constexpr Layout layout = Config::job().ports[Which];
    if constexpr (layout.exists) {
      constexpr Tile tile(layout, Width, size, sizeof(Element));
      if (Which != x && group_ > 0) return;
      __syncwarp();
      matrix.for_each([&](int i, int j, const Element& element) {
        if ((layout.rows < Height && i >= layout.rows) || j >= layout.columns) return;
        tile_memory<Config, Element>()[tile.place(lane() / size, i, j)] =
            conjugate<layout.conjugate>(choose(is_read(fill, i, j), element, number<Element>(i == j ? 1 : 0)));
      });
      __syncwarp();
      for_each_part<Which, Element, Width>(first, Fill::general, [](auto* global, auto* shared) { *global = *shared; });
    }
  }

  template <Port Which, class Element>
  [[nodiscard]] __device__ __forceinline__ Element load_scalar() const {
    constexpr Layout layout = Config::job().ports[Which];
    return static_cast<const Element*>(
        arguments_.ports[Which])[(lane() / size < live_ ? member() : first_) * layout.member];
  }

  template <Port Which, class Element>
  __device__ __forceinline__ void store_scalar(const Element& value, int row = 0) const {
    constexpr Layout layout = Config::job().ports[Which];
    if (row < layout.rows && leads() && (Which == residuals || group_ == 0))
      static_cast<Element*>(arguments_.ports[Which])[member() * layout.member + row * layout.row] = value;
  }

  __device__ __forceinline__ void report(int status) const {
    if (leads() && group_ == 0 && (!job().broadcasts || source_.second == member()))
      arguments_.reports.note(job().broadcasts ? source_.first : member(), status, job().is_first_status);
  }

  __device__ __forceinline__ void report_steps(int steps, bool falls_back) const {
    if (lane() == 0) arguments_.reports.note_steps(steps, falls_back);
  }

 private:
  __device__ __forceinline__ void begin_round(long long first) {
    first_ = first;
    live_ = static_cast<int>(arguments_.members - first_ < teams ? arguments_.members - first_ : teams);
    if constexpr (job().broadcasts) source_ = arguments_.broadcast.source_of(lane() / size < live_ ? member() : first_);
  }

  [[nodiscard]] __device__ __forceinline__ long long member() const { return first_ + lane() / size; }
  [[nodiscard]] __device__ __forceinline__ bool leads() const { return lane() % size == 0 && lane() / size < live_; }

  /// Spreads `Width` columns, from `first`, over the warp in the order of global memory, and calls `move` with the two
  /// addresses of each piece, or failing that of each element, that `fill` reads.
  template <Port Which, class Element, int Width, class Move>
  __device__ __forceinline__ void for_each_part(int first, Fill fill, const Move& move) const {
    constexpr Layout layout = Config::job().ports[Which];
    constexpr Tile tile(layout, Width, size, sizeof(Element));
    Element* global = static_cast<Element*>(arguments_.ports[Which]) + first_ * layout.member + first * layout.column;
    Element* shared = tile_memory<Config, Element>();
    const auto is_needed = [&](unsigned index) { return is_read(fill, tile.row_of(index), tile.column_of(index)); };
    constexpr bool is_one_block = tile.is_one_block(layout, sizeof(Element));
    if (is_one_block && live_ == teams) {
      constexpr unsigned each = piece_bytes / sizeof(Element);
      constexpr unsigned line = tile.by_rows ? tile.width : tile.height;
      GNOMON_UNROLL
      for (unsigned start = 0; start < tile.size(); start += 32 * each) {
        const unsigned index = start + lane() * each;
        if (index < tile.size() &&
            (line % each != 0 || line < 4 * each || is_needed(index) || is_needed(index + each - 1)))
          move(reinterpret_cast<Piece*>(global + index), reinterpret_cast<Piece*>(shared + tile.place(index)));
      }
      return;
    }
#pragma unroll(is_one_block ? 1 : 4)
    for (unsigned index = lane(); index < live_ * tile.height * tile.width; index += 32) {
      const unsigned j = tile.column_of(index);
      if (first + j < layout.columns && is_needed(index))
        move(global + (index / (tile.height * tile.width) * layout.member + tile.row_of(index) * layout.row +
                       j * layout.column),
             shared + tile.place(index));
    }
  }

  const JobArguments& arguments_;
  long long first_;
  int live_;
  int group_;
  int rounds_;
  Pair<long long> source_{};
};

template <class Config>
__device__ __forceinline__ void run_on_warps(const JobArguments& arguments) {
  WarpIo<Config> io(arguments);
  while (io.has_work()) {
    if constexpr (Config::job().refines) {
      run_refinement<Config::job().kind>(io);
    } else {
      run_job<Config::job().kind>(io);
    }
    if (!Config::job().broadcasts) break;
  }
}

#endif

}  // namespace gnomon::kernels::dense
