#pragma once

// The threads that work on a matrix where it lies. They need no memory of their own, and a block of any size has them.

#include <gnomon/device/solver/team.cuh>

namespace gnomon::device::in_place {

/// `Groups` warps, or one group of up to 32 neighbouring `Lanes`. A thread past the last warp only waits with the rest.
template <int Lanes, int Groups, bool IsBlock>
class Team {
 public:
  static constexpr int size = Lanes * Groups;

  GNOMON_INLINE explicit Team(unsigned thread)
      : lane_(IsBlock && thread >= size ? idle : static_cast<int>(thread % Lanes)),
        group_(IsBlock ? static_cast<int>(thread / Lanes) : 0),
        mask_(detail::whole_warp >> (32 - Lanes) << (thread % 32 / Lanes * Lanes)) {}

  [[nodiscard]] GNOMON_INLINE bool leads() const { return lane_ == 0 && group_ == 0; }

  GNOMON_INLINE void wait() const {
#if defined(__CUDA_ARCH__)
    if constexpr (IsBlock) {
      __syncthreads();
    } else if constexpr (Lanes > 1) {
      __syncwarp(mask_);
    }
#endif
  }

  /// Each index from `first` to before `end` goes to one thread.
  template <class Visit>
  GNOMON_INLINE void spread(int first, int end, const Visit& visit) const {
    for (int i = first + group_ * Lanes + lane_; i < end; i += size) visit(i);
  }

  /// Each index goes to one lane of every group.
  template <class Visit>
  GNOMON_INLINE void spread_over_lanes(int first, int end, const Visit& visit) const {
    for (int i = first + lane_; i < end; i += Lanes) visit(i);
  }

  /// Each index goes to every lane of one group.
  template <class Visit>
  GNOMON_INLINE void spread_over_groups(int first, int end, const Visit& visit) const {
    for (int i = first + group_; i < end; i += Groups) visit(i);
  }

  /// Combines `value` with term(i) for each index. Every group does so on its own, and its lanes get the same result.
  template <class T, class Term, class Combine>
  GNOMON_INLINE T reduce(int first, int end, T value, const Term& term, const Combine& combine) const {
    spread_over_lanes(first, end, [&](int i) { value = combine(value, term(i)); });
#if defined(__CUDA_ARCH__)
    if (lane_ == idle) return value;
    GNOMON_UNROLL
    for (int gap = Lanes / 2; gap > 0; gap /= 2) {
      const auto swap = [&](unsigned word) { return __shfl_xor_sync(mask_, word, gap); };
      value = combine(value, detail::moved_by_words(value, swap));
    }
#endif
    return value;
  }

  template <class Term>
  GNOMON_INLINE auto sum(int first, int end, const Term& term) const {
    using T = decltype(term(0));
    return reduce(first, end, T{}, term, [](const T& a, const T& b) { return a + b; });
  }

  /// Of terms that are not negative. NaN if any is.
  template <class Term>
  GNOMON_INLINE auto greatest(int first, int end, const Term& term) const {
    using T = decltype(term(0));
    return reduce(first, end, T{}, term, [](const T& a, const T& b) { return detail::greater_of(a, b); });
  }

 private:
  static constexpr int idle = 1 << 30;

  int lane_;
  int group_;
  unsigned mask_;
};

GNOMON_HOST_DEVICE constexpr int lanes_for(int threads) {
  int lanes = 32;
  while (lanes > 1 && lanes > threads) lanes /= 2;
  return lanes;
}

/// Calls work(team, index) for each of `Count` matrices. All `Threads` of the block call it, and it waits for them
/// before and after.
template <int Threads, int Count, class Work>
GNOMON_INLINE void for_each_matrix(unsigned thread, const Work& work) {
  constexpr bool by_block = Threads / Count > 32;
  constexpr int lanes = lanes_for(Threads / Count);
  constexpr int teams = by_block ? 1 : Threads / lanes;
  const Team<lanes, by_block ? Threads / 32 : 1, by_block> team(thread);
  detail::WholeBlock()();
  GNOMON_KEEP_LOOP
  for (int index = by_block ? 0 : static_cast<int>(thread / lanes); index < Count; index += teams) work(team, index);
  detail::WholeBlock()();
}

}  // namespace gnomon::device::in_place
