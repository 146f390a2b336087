#pragma once

// Copies that the threads of a block make together.

#include <gnomon/device/gemm/matrices.cuh>
#include <gnomon/device/gemm/types.cuh>
#include <gnomon/device/instructions.cuh>

#if defined(__CUDACC__)

namespace gnomon::device::detail {

/// Calls visit(row, column) for this thread's runs of `Run` neighbours in a matrix of the shape of `Shape`, a tile.
template <class Shape, Order Lines, int Run, int Threads, class Visit>
__device__ __forceinline__ void for_runs(unsigned thread, const Visit& visit) {
  constexpr bool by_rows = Lines == Order::row_major;
  constexpr unsigned in_line = (by_rows ? Shape::columns : Shape::rows) / Run;
  constexpr unsigned count = in_line * (by_rows ? Shape::rows : Shape::columns);
  const auto visit_turn = [&](unsigned turn) {
    if (count % Threads != 0 && turn * Threads + thread >= count) return;
    // The first form shows the compiler that a thread keeps its place in the line.
    const int line =
        Threads % in_line == 0 ? thread / in_line + turn * (Threads / in_line) : (turn * Threads + thread) / in_line;
    const int place = (Threads % in_line == 0 ? thread : turn * Threads + thread) % in_line * Run;
    visit(by_rows ? line : place, by_rows ? place : line);
  };
  constexpr unsigned turns = divide_up(count, Threads);
  if constexpr (Run > 1 && turns <= 16) {
    GNOMON_UNROLL
    for (unsigned turn = 0; turn < turns; ++turn) visit_turn(turn);
  } else {
    GNOMON_KEEP_LOOP
    for (unsigned turn = 0; turn < turns; ++turn) visit_turn(turn);
  }
}

/// Copies as much as the tile among the two holds. A copy into a tile may still be under way on return.
template <int Threads, class From, class To>
__device__ __forceinline__ void copy_matrix(unsigned thread, const From& from, const To& to) {
  static_assert(is_tile<From> || is_tile<To>, "a copy is to or from a Tile");
  if constexpr (is_tile<From> && is_tile<To>) {
    static_assert(From::rows == To::rows && From::columns == To::columns, "a copy is between tiles of one shape");
  }
  using Shape = Choose<is_tile<To>, To, From>;
  using T = ElementOf<To>;
  constexpr int run = 16 / sizeof(T);
  if (thread >= Threads) return;

  if constexpr (is_same<Native<ElementOf<From>>, Native<T>> && From::order == To::order && Shape::is_aligned_to(16) &&
                Shape::line_length % run == 0 && is_reference<decltype(from(0, 0))>) {
    const auto splits_no_run = [](const auto& matrix) {
      const int length = Shape::order == Order::row_major ? matrix.columns : matrix.rows;
      return matrix.is_aligned_to(16) && (length >= Shape::line_length || length % run == 0);
    };
    if (splits_no_run(from) && splits_no_run(to) && (is_tile<From> || __isGlobal(&from(0, 0)))) {
      for_runs<Shape, Shape::order, run, Threads>(thread, [&](int row, int column) {
        if constexpr (!is_tile<From>) {
          const bool reads = contains(from, row, column);
          start_copy<16>(&to(row, column), reads ? &from(row, column) : from.data, reads);
        } else if (contains(to, row, column)) {
          using Run = Neighbours<unsigned, 4>;
          reinterpret_cast<Run&>(to(row, column)) = reinterpret_cast<const Run&>(from(row, column));
        }
      });
      return;
    }
  }
  // Neighbouring threads take neighbours in global memory.
  for_runs<Shape, is_tile<From> ? To::order : From::order, 1, Threads>(thread, [&](int row, int column) {
    if (contains(to, row, column)) to(row, column) = contains(from, row, column) ? convert<T>(from(row, column)) : T{};
  });
}

}  // namespace gnomon::device::detail

#endif
