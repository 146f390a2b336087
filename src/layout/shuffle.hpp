#pragma once

// Moving elements between memory and vectors, and among vectors. For use inside with_simd.

#include <array>
#include <cstring>
#include <utility>

#include "core/simd.hpp"

namespace gnomon::layout {

template <class V>
inline constexpr int lane_count = sizeof(V) / sizeof(std::declval<V>()[0]);

template <class V>
V load_unaligned(const void* memory) {
  V vector;
  std::memcpy(&vector, memory, sizeof vector);
  return vector;
}

template <class V>
void store_unaligned(void* memory, const V& vector) {
  std::memcpy(memory, &vector, sizeof vector);
}

/// Lane i of the result is lane Pattern::source(i, lanes) of `a` followed by `b`.
template <class Pattern, class V>
V shuffle(const V& a, const V& b) {
  return [&]<int... Lane>(std::integer_sequence<int, Lane...>) -> V {
    return __builtin_shufflevector(a, b, Pattern::source(Lane, lane_count<V>)...);
  }(std::make_integer_sequence<int, lane_count<V>>{});
}

struct Reversed {
  static constexpr int source(int lane, int lanes) { return lanes - 1 - lane; }
};

template <int First>
struct EveryOther {
  static constexpr int source(int lane, int /*lanes*/) { return 2 * lane + First; }
};

/// Within each Span lanes, alternates between the first (Half 0) or second halves of the two vectors' spans.
template <int Span, int Half>
struct Zipped {
  static constexpr int source(int lane, int lanes) {
    return lane / Span * Span + Half * Span / 2 + lane % Span / 2 + lane % 2 * lanes;
  }
};

/// Alternates between the two vectors' even (Parity 0) or odd blocks of lanes.
template <int Block, int Parity>
struct Blocks {
  static constexpr int source(int lane, int lanes) {
    return (lane & ~Block) + Parity * Block + ((lane & Block) != 0 ? lanes : 0);
  }
};

/// As many vectors as each has lanes.
template <class V>
using Square = std::array<V, lane_count<V>>;

/// Transposes within 16-byte blocks and then moves whole blocks, since each of those shuffles is one instruction.
template <class V, int Distance = 1>
void transpose(Square<V>& square) {
  constexpr int lanes = lane_count<V>;
  constexpr int span = lanes * 16 / sizeof(V);
  if constexpr (Distance < lanes) {
    const Square<V> old = square;
#pragma GCC unroll 16
    for (int pair = 0; pair < lanes / 2; ++pair) {
      if constexpr (Distance < span) {
        const int first = pair / (span / 2) * span + pair % (span / 2);
        square[2 * pair] = shuffle<Zipped<span, 0>>(old[first], old[first + span / 2]);
        square[2 * pair + 1] = shuffle<Zipped<span, 1>>(old[first], old[first + span / 2]);
      } else {
        const int first = pair / Distance * 2 * Distance + pair % Distance;
        square[first] = shuffle<Blocks<Distance, 0>>(old[first], old[first + Distance]);
        square[first + Distance] = shuffle<Blocks<Distance, 1>>(old[first], old[first + Distance]);
      }
    }
    transpose<V, 2 * Distance>(square);
  }
}

/// Reads vector i from `from(i)`, transposes the square, and calls `put(i, vector)`.
template <class V, class From, class Put>
void transpose_square(const From& from, const Put& put) {
  Square<V> square;
#pragma GCC unroll 16
  for (int i = 0; i < lane_count<V>; ++i) square[i] = load_unaligned<V>(from(i));
  transpose<V>(square);
#pragma GCC unroll 16
  for (int i = 0; i < lane_count<V>; ++i) put(i, square[i]);
}

}  // namespace gnomon::layout
