#include <bit>
#include <gnomon/fft/transform.hpp>

#include "core/format.hpp"
#include "core/geometry.hpp"

namespace gnomon::fft {

std::int64_t next_fast_length(std::int64_t length) {
  constexpr std::int64_t limit = std::int64_t{1} << 60;
  if (length < 0 || length > limit) fail<ValueError>("next_fast_length: the length is {}; expected 0 to 2^60", length);
  const auto least_with = [&](std::int64_t odd) {
    return odd * static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(divide_up(length, odd))));
  };
  std::int64_t best = least_with(1);
  for (std::int64_t sevens = 1; sevens < best; sevens *= 7) {
    for (std::int64_t fives = sevens; fives < best; fives *= 5) {
      for (std::int64_t odd = fives; odd < best; odd *= 3) best = std::min(best, least_with(odd));
    }
  }
  return best;
}

}  // namespace gnomon::fft
