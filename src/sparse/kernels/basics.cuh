#pragma once

// What every sparse operation is written with. An operation is a type with a `name` and `over(stretch)`, or if it
// depends on a format `over(shaped, stretch)`. The same code runs on the CPU and, with the shape as a constant, on a
// GPU.

#include <gnomon/device/scalar.cuh>

namespace gnomon::kernels::sparse {

using namespace device::detail;
using device::Complex;
using Long = long long;
using Word = unsigned long long;

/// The items that one thread works on, in ascending order.
struct Stretch {
  Long first;
  Long last;
  int step;

  struct Iterator {
    Long item;
    int step;
    GNOMON_INLINE Long operator*() const { return item; }
    GNOMON_INLINE void operator++() { item += step; }
    GNOMON_INLINE bool operator!=(Long end) const { return item < end; }
  };
  [[nodiscard]] GNOMON_INLINE Iterator begin() const { return {first, step}; }
  [[nodiscard]] GNOMON_INLINE Long end() const { return last; }
};

enum class Width : int { int64, int32, int16, int8, uint16, uint8 };

/// Integers whose type is known at run time.
struct Indices {
  void* data;
  Width width;

  GNOMON_INLINE Long operator[](Long i) const {
    if (width == Width::int32) return static_cast<const int*>(data)[i];
    if (width == Width::int64) return static_cast<const Long*>(data)[i];
    if (width == Width::int16) return static_cast<const short*>(data)[i];
    if (width == Width::uint16) return static_cast<const unsigned short*>(data)[i];
    if (width == Width::uint8) return static_cast<const unsigned char*>(data)[i];
    return static_cast<const signed char*>(data)[i];
  }

  GNOMON_INLINE void set(Long i, Long value) const {
    if (width == Width::int32) {
      static_cast<int*>(data)[i] = static_cast<int>(value);
    } else if (width == Width::int64) {
      static_cast<Long*>(data)[i] = value;
    } else if (width == Width::int16 || width == Width::uint16) {
      static_cast<unsigned short*>(data)[i] = static_cast<unsigned short>(value);
    } else {
      static_cast<unsigned char*>(data)[i] = static_cast<unsigned char>(value);
    }
  }
};

/// The first item from `low` to before `high` for which `holds`, or `high`. Once it holds, it holds for all later ones.
template <class Index, class Holds>
GNOMON_INLINE Index first_where(Index low, Index high, const Holds& holds) {
  while (low < high) {
    const Index middle = low + (high - low) / 2;
    if (holds(middle)) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

/// The same, in a time that grows with the distance from `low`.
template <class Index, class Holds>
GNOMON_INLINE Index next_where(Index low, Index high, const Holds& holds) {
  for (Index leap = 1; leap <= high - low; leap *= 2) {
    if (holds(low + leap - 1)) return first_where(low, low + leap - 1, holds);
    low += leap;
  }
  return first_where(low, high, holds);
}

/// Calls `visit(item, found)` with the first index below `count` for which `reaches(index, item)`. It never decreases.
template <class Reaches, class Visit>
GNOMON_INLINE void for_each_search(Stretch stretch, Long count, const Reaches& reaches, const Visit& visit) {
  Long found = -1;
  for (const Long item : stretch) {
    const auto holds = [&](Long index) { return reaches(index, item); };
    found = found < 0 ? first_where(Long{0}, count, holds) : next_where(found, count, holds);
    visit(item, found);
  }
}

enum class Merge : int { sum, most, any_bits };

/// Merges what a thread found, which is not negative, into a total. On a GPU the whole warp must call it.
template <Merge How>
GNOMON_INLINE void merge_into(Long* total, Long found) {
  const auto merged = [](Long a, Long b) {
    return How == Merge::sum ? a + b : How == Merge::most ? (a > b ? a : b) : a | b;
  };
#if defined(__CUDA_ARCH__)
  for (int gap = 16; gap > 0; gap /= 2) found = merged(found, __shfl_xor_sync(~0U, found, gap));
  if (threadIdx.x % 32 != 0 || merged(*total, found) == *total) return;
  if (How == Merge::sum) atomicAdd(reinterpret_cast<Word*>(total), static_cast<Word>(found));
  if (How == Merge::most) atomicMax(total, found);
  if (How == Merge::any_bits) atomicOr(reinterpret_cast<Word*>(total), static_cast<Word>(found));
#else
  Long before = __atomic_load_n(total, __ATOMIC_RELAXED);
  while (
      !__atomic_compare_exchange_n(total, &before, merged(before, found), true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
  }
#endif
}

inline constexpr int block_threads = 256;

#if defined(__CUDACC__)
/// Each warp takes `32 * each` neighbouring items.
__device__ __forceinline__ Stretch stretch_of_thread(Long count, int each) {
  const Long first = (static_cast<Long>(blockIdx.x) * block_threads + threadIdx.x) / 32 * 32 * each;
  return {first + threadIdx.x % 32, first + 32 * each < count ? first + 32 * each : count, 32};
}
#endif

}  // namespace gnomon::kernels::sparse
