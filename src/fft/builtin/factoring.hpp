#pragma once

// The ways to break up a length, and estimates of what they cost, in cycles.

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <vector>

namespace gnomon::fft::builtin {

/// The lengths that have a codelet, in the order in which they are tried. One for 16 would spill its registers.
inline constexpr std::array codelet_radices{10, 9, 8, 6, 5, 4, 3, 2, 7, 11, 13};
inline constexpr int max_codelet = std::ranges::max(codelet_radices);
/// Other primes up to this are summed directly. Larger ones need Bluestein's method.
inline constexpr int max_radix = 127;

inline constexpr double impossible = std::numeric_limits<double>::infinity();

/// The radices whose product is `length`, or as many of them as there are up to max_radix.
std::vector<int> radices_of(std::int64_t length);

/// How to transform a vector's worth of lines together.
struct LaneRecipe {
  /// What is really transformed: more than the length asked for means Bluestein's method.
  std::int64_t length = 0;
  double cost = impossible;
};
LaneRecipe lane_recipe(std::int64_t length, int vector_bytes);

/// How to transform one line as a matrix in C order, neither of whose extents is less than a vector's lanes.
struct LineRecipe {
  /// As in LaneRecipe.
  std::int64_t length = 0;
  std::int64_t height = 0;
  double cost = impossible;
};
LineRecipe line_recipe(std::int64_t length, int vector_bytes, std::int64_t lanes);

}  // namespace gnomon::fft::builtin
