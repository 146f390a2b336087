#include "fft/builtin/roots.hpp"

#include <bit>
#include <cmath>
#include <numbers>

namespace gnomon::fft::builtin {
namespace {

Roots::Exact root(std::int64_t power, std::int64_t parts, Direction direction) {
  // Whole quarter turns are taken out in integers, so that they are exact and the angle is small.
  const std::int64_t quarters = (4 * power + parts / 2) / parts;
  const long double angle = std::numbers::pi_v<long double> / 2 *
                            static_cast<long double>(4 * power - quarters * parts) / static_cast<long double>(parts);
  Roots::Exact value{std::cos(angle), std::sin(angle)};
  for (std::int64_t turn = 0; turn < quarters; ++turn) value = {-value.im, value.re};
  return direction == Direction::forward ? conj(value) : value;
}

}  // namespace

Roots::Roots(std::int64_t parts, Direction direction)
    : fine_bits_(static_cast<int>(std::bit_width(static_cast<std::uint64_t>(parts)) / 2)) {
  const std::int64_t fine_count = std::int64_t{1} << fine_bits_;
  for (std::int64_t power = 0; power < fine_count; ++power) fine_.push_back(root(power, parts, direction));
  for (std::int64_t power = 0; power < parts; power += fine_count) coarse_.push_back(root(power, parts, direction));
}

}  // namespace gnomon::fft::builtin
