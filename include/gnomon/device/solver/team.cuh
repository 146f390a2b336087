#pragma once

// The threads that share a matrix, and how they exchange values.

#include <gnomon/device/solver/numbers.cuh>

namespace gnomon::device {
namespace detail {

struct TeamTraits {
  static constexpr bool uses_memory = false;
  /// A matrix's template arguments are then only the most that it can hold.
  static constexpr bool sizes_at_run_time = false;
  /// It has quicker ways of its own: permute_rows(matrix, order) and transpose(square).
  static constexpr bool rearranges = false;
  /// It shares a pivot's row by `publish`, as a team that uses memory does everything.
  static constexpr bool publishes_pivots = false;
};

inline constexpr unsigned whole_warp = 0xffffffffU;

/// `move` exchanges one word.
template <class T, class Move>
GNOMON_INLINE T moved_by_words(const T& value, const Move& move) {
  struct Words {
    unsigned of[sizeof(T) / 4];
  };
  auto words = bits_as<Words>(value);
  GNOMON_UNROLL_ON_GPU
  for (unsigned& word : words.of) word = move(word);
  return bits_as<T>(words);
}

struct WholeBlock {
  GNOMON_INLINE void operator()() const {
#if defined(__CUDA_ARCH__)
    __syncthreads();
#endif
  }
};

}  // namespace detail

/// One thread on its own. It also works on the host.
struct ThreadTeam : detail::TeamTraits {
  static constexpr int size = 1;

  [[nodiscard]] static GNOMON_INLINE int rank() { return 0; }
  template <class T>
  static GNOMON_INLINE T from(const T& value, int /*rank*/) {
    return value;
  }
  template <class T, class Combine>
  static GNOMON_INLINE T reduce(const T& value, const Combine& /*combine*/) {
    return value;
  }
  template <class Mask>
  static GNOMON_INLINE bool any(const Mask& condition) {
    using detail::any_of;
    return any_of(condition);
  }
};

/// `Size` neighbouring threads of a warp. All 32 threads of the warp must make the same calls.
template <int Size = 32>
class WarpTeam : public detail::TeamTraits {
  static_assert(Size > 1 && Size <= 32 && (Size & (Size - 1)) == 0, "a warp's team has 2, 4, 8, 16 or 32 threads");

 public:
  static constexpr int size = Size;

  /// `thread` counts from the start of the block or of the grid.
  GNOMON_INLINE explicit WarpTeam(unsigned thread) : lane_(static_cast<int>(thread % 32)) {}

  [[nodiscard]] GNOMON_INLINE int rank() const { return lane_ & (Size - 1); }

  /// The `value` of the thread of that rank.
  template <class T>
  static GNOMON_INLINE T from(const T& value, [[maybe_unused]] int rank) {
#if defined(__CUDA_ARCH__)
    return detail::moved_by_words(value,
                                  [&](unsigned word) { return __shfl_sync(detail::whole_warp, word, rank, Size); });
#else
    return value;
#endif
  }

  /// Combines the threads' values, and gives all the same result.
  template <class T, class Combine>
  static GNOMON_INLINE T reduce(T value, [[maybe_unused]] const Combine& combine) {
#if defined(__CUDA_ARCH__)
    GNOMON_UNROLL
    for (int gap = Size / 2; gap > 0; gap /= 2) {
      const auto swap = [&](unsigned word) { return __shfl_xor_sync(detail::whole_warp, word, gap); };
      value = combine(value, detail::moved_by_words(value, swap));
    }
#endif
    return value;
  }

  [[nodiscard]] GNOMON_INLINE unsigned largest(unsigned value) const {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    if constexpr (Size == 32) return __reduce_max_sync(detail::whole_warp, value);
    if constexpr (Size == 16) {
      const unsigned first = __reduce_max_sync(detail::whole_warp, lane_ < 16 ? value : 0);
      const unsigned second = __reduce_max_sync(detail::whole_warp, lane_ < 16 ? 0 : value);
      return lane_ < 16 ? first : second;
    }
#endif
    return reduce(value, [](unsigned a, unsigned b) { return a > b ? a : b; });
  }

  /// For a loop that the warp's teams must leave together.
  static GNOMON_INLINE bool any(bool condition) {
#if defined(__CUDA_ARCH__)
    return __any_sync(detail::whole_warp, condition) != 0;
#else
    return condition;
#endif
  }

 private:
  int lane_;
};

/// The `Size` threads of a block, or those that `Barrier` waits for.
template <int Size, class Barrier = detail::WholeBlock>
class BlockTeam : public detail::TeamTraits {
 public:
  static constexpr int size = Size;
  static constexpr bool uses_memory = true;
  /// The bytes of shared memory for matrices of T with at most `Extent` rows and columns.
  template <class T, int Extent>
  static constexpr int shared_memory_size = 4 * static_cast<int>(sizeof(T)) * Size * detail::divide_up(Extent, Size);

  /// `memory` is aligned to 16 bytes.
  GNOMON_INLINE BlockTeam(unsigned thread, void* memory, Barrier barrier = {})
      : rank_(static_cast<int>(thread % Size)), memory_(memory), barrier_(barrier) {}

  [[nodiscard]] GNOMON_INLINE int rank() const { return rank_; }

  /// Calls `write` with the memory, between the reads of what it held before and those of what it then holds.
  template <class T, class Write>
  GNOMON_INLINE const T* publish(const Write& write) const {
    barrier_();
    write(static_cast<T*>(memory_));
    barrier_();
    return static_cast<const T*>(memory_);
  }

  template <class T, class Combine>
  GNOMON_INLINE T reduce(T value, const Combine& combine) const {
#if defined(__CUDA_ARCH__)
    constexpr int group = Size % 32 == 0 ? 32 : 1;
    if constexpr (group > 1) value = WarpTeam<>::reduce(value, combine);
#else
    constexpr int group = 1;
#endif
    const T* parts = publish<T>([&](T* memory) {
      if (rank_ % group == 0) memory[rank_ / group] = value;
    });
    value = parts[0];
    for (int part = 1; part < Size / group; ++part) value = combine(value, parts[part]);
    return value;
  }

  [[nodiscard]] GNOMON_INLINE unsigned largest(unsigned value) const {
    return reduce(value, [](unsigned a, unsigned b) { return a > b ? a : b; });
  }

  /// Its threads agree on the condition already.
  static GNOMON_INLINE bool any(bool condition) { return condition; }

 private:
  int rank_;
  void* memory_;
  Barrier barrier_;
};

namespace detail {

template <class Team, class T>
GNOMON_INLINE T sum_over(const Team& team, const T& value) {
  return team.reduce(value, [](const T& a, const T& b) { return a + b; });
}

template <class Team, class Real>
GNOMON_INLINE Real greatest_over(const Team& team, const Real& value) {
  return team.reduce(value, [](const Real& a, const Real& b) { return greater_of(a, b); });
}

}  // namespace detail
}  // namespace gnomon::device
