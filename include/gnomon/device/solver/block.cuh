#pragma once

#include <gnomon/device/solver/matrix.cuh>

namespace gnomon::device {
namespace detail {

/// The fewest threads that leave each at most 4 rows and 72 registers of matrix, or else a row. One alone may hold 128.
GNOMON_HOST_DEVICE constexpr int threads_for_matrix(int rows, int row_words) {
  if (rows * row_words <= 128) return 1;
  for (int threads = 2;; threads = threads < 32 ? 2 * threads : threads + 32) {
    const int slots = divide_up(rows, threads);
    if (slots == 1 || (slots <= 4 && slots * row_words <= 72)) return threads;
  }
}

}  // namespace detail

/// Chooses the team for a block's matrices, and says what to launch. Its Storage is what the solvers take.
template <class T, int Rows, int Columns = Rows, int MatricesPerBlock = 0>
class BlockSolver {
  static_assert(Rows > 0 && Columns > 0 && MatricesPerBlock >= 0, "a solver's sizes must be positive");
  static constexpr int row_words = Columns * static_cast<int>(sizeof(T)) / 4;

 public:
  using value_type = T;
  static constexpr int rows = Rows;
  static constexpr int columns = Columns;
  static constexpr int threads_per_matrix = detail::threads_for_matrix(Rows, row_words);
  /// By default, as many as fill 128 threads, or one if it takes more than a warp.
  static constexpr int matrices_per_block = MatricesPerBlock > 0      ? MatricesPerBlock
                                            : threads_per_matrix > 32 ? 1
                                                                      : 128 / threads_per_matrix;
  static constexpr int block_size = threads_per_matrix * matrices_per_block;
  using Team = detail::Choose<
      threads_per_matrix == 1, ThreadTeam,
      detail::Choose<threads_per_matrix <= 32, WarpTeam<threads_per_matrix>, BlockTeam<threads_per_matrix>>>;

 private:
  template <int Count>
  struct Checked {
    static_assert(threads_per_matrix <= 32 || Count <= detail::larger(Rows, Columns),
                  "past a warp, Sides may have at most as many columns as the matrix has rows or columns");
    static constexpr int count = Count;
  };

 public:
  /// A matrix with these rows, such as the right-hand sides.
  template <int Count = 1, class Element = T>
  using Sides = Matrix<Element, Rows, Checked<Count>::count, Team>;
  using Storage = Sides<Columns>;
  /// The elements that a thread holds.
  static constexpr int storage_size = Storage::most_slots * Columns;

  /// In bytes.
  static constexpr int shared_memory_size =
      threads_per_matrix > 32
          ? BlockTeam<threads_per_matrix>::template shared_memory_size<T, detail::larger(Rows, Columns)>
          : 0;

  static_assert(row_words <= 192, "a row must fit 192 registers: 192 floats, 96 doubles or 48 complex doubles");
  static_assert(block_size <= 1024, "these matrices need more than a block's 1024 threads");
  static_assert(1LL * block_size * storage_size * sizeof(T) <= 192 * 1024,
                "these matrices need more than 192 KiB of registers");
  static_assert(threads_per_matrix <= 32 || matrices_per_block == 1,
                "a block holds one matrix of more than 32 threads");
  static_assert(threads_per_matrix == 1 || block_size % 32 == 0, "these matrices' threads must fill whole warps of 32");

  /// `thread` is threadIdx.x. `shared` is shared_memory_size bytes of shared memory, aligned to 16.
  GNOMON_INLINE BlockSolver(unsigned thread, void* shared) : thread_(thread), shared_(shared) {}

  /// Which of the block's matrices this thread works on.
  [[nodiscard]] GNOMON_INLINE int index_in_block() const { return static_cast<int>(thread_ / threads_per_matrix); }

  [[nodiscard]] GNOMON_INLINE Team team() const {
    if constexpr (threads_per_matrix > 32) {
      return Team(thread_, shared_);
    } else if constexpr (threads_per_matrix > 1) {
      return Team(thread_);
    } else {
      return Team();
    }
  }

 private:
  unsigned thread_;
  void* shared_;
};

}  // namespace gnomon::device
