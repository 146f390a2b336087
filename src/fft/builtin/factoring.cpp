#include "fft/builtin/factoring.hpp"

#include <cmath>

#include "core/geometry.hpp"

namespace gnomon::fft::builtin {
namespace {

// For each row.
constexpr double product_cost = 3;
constexpr double four_step_moves_cost = 6;
// For each stage, and for each block of columns.
constexpr double call_cost = 30;

/// How much slower a pass is over this much memory than over the innermost cache.
double cache_penalty(double bytes) {
  return bytes <= (40 << 10) ? 1 : bytes <= (640 << 10) ? 1.5 : bytes <= (16 << 20) ? 3 : 12;
}

double stockham_cost(std::int64_t length, int vector_bytes) {
  const auto rows = static_cast<double>(length);
  const double penalty = cache_penalty(4 * rows * vector_bytes);
  double cost = 0;
  for (const int radix : radices_of(length)) {
    const double per_row = radix <= max_codelet ? 2 + 1.6 * std::log2(radix) : 6 + 0.8 * radix;
    cost += call_cost + rows * per_row * penalty;
    length /= radix;
  }
  return length == 1 ? cost : impossible;
}

/// The lengths 2^a 3^b 5^c that Bluestein's method could use, but for those of which half would do.
std::vector<std::int64_t> padded_lengths(std::int64_t length) {
  const std::int64_t least = 2 * length - 1;
  std::vector<std::int64_t> lengths;
  for (std::int64_t fives = 1; fives < least; fives *= 5) {
    for (std::int64_t odd = fives; odd < least; odd *= 3) {
      std::int64_t padded = odd;
      while (padded < least) padded *= 2;
      if (padded < least + least / 3) lengths.push_back(padded);
    }
  }
  return lengths;
}

bool has_only_codelets(std::int64_t length) {
  for (const int radix : codelet_radices) {
    while (length % radix == 0) length /= radix;
  }
  return length == 1;
}

LineRecipe four_step_recipe(std::int64_t length, int vector_bytes, std::int64_t lanes) {
  const auto columns_cost = [&](std::int64_t height, std::int64_t width) {
    return static_cast<double>(divide_up(width, lanes)) *
           (lane_recipe(height, vector_bytes).cost + call_cost + four_step_moves_cost * static_cast<double>(height));
  };
  LineRecipe best;
  for (std::int64_t height = lanes; height * height <= length; ++height) {
    if (length % height != 0) continue;
    const double cost = columns_cost(height, length / height) + columns_cost(length / height, height);
    if (cost <= best.cost) best = {.length = length, .height = height, .cost = cost};
  }
  return best;
}

}  // namespace

std::vector<int> radices_of(std::int64_t length) {
  std::vector<int> radices;
  const auto take = [&](int radix) {
    // Two fours are quicker than 8 and 2.
    for (; length % radix == 0 && (radix != 8 || length != 16); length /= radix) radices.push_back(radix);
  };
  for (const int radix : codelet_radices) take(radix);
  for (int radix = max_codelet + 2; radix <= max_radix && radix <= length; radix += 2) take(radix);
  return radices;
}

LaneRecipe lane_recipe(std::int64_t length, int vector_bytes) {
  LaneRecipe best{.length = length, .cost = stockham_cost(length, vector_bytes)};
  if (has_only_codelets(length)) return best;
  for (const std::int64_t padded : padded_lengths(length)) {
    const double cost = 2 * stockham_cost(padded, vector_bytes) + 3 * product_cost * static_cast<double>(padded);
    if (cost < best.cost) best = {.length = padded, .cost = cost};
  }
  return best;
}

LineRecipe line_recipe(std::int64_t length, int vector_bytes, std::int64_t lanes) {
  LineRecipe best = four_step_recipe(length, vector_bytes, lanes);
  if (has_only_codelets(length)) return best;
  for (const std::int64_t padded : padded_lengths(length)) {
    LineRecipe recipe = four_step_recipe(padded, vector_bytes, lanes);
    recipe.cost = 2 * recipe.cost + 5 * product_cost * static_cast<double>(divide_up(padded, lanes));
    if (recipe.cost < best.cost) best = recipe;
  }
  return best;
}

}  // namespace gnomon::fft::builtin
