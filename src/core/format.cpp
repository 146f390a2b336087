#define FMT_HEADER_ONLY
#include "core/format.hpp"

#include <fmt/format.h>

#include <array>

namespace gnomon {

std::string detail::vformat(fmt::string_view pattern, fmt::format_args arguments) {
  return fmt::vformat(pattern, arguments);
}

std::string byte_count(std::size_t bytes) {
  if (bytes < 1024) return text("{} bytes", bytes);
  constexpr std::array units{"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  double value = static_cast<double>(bytes) / 1024;
  std::size_t unit = 0;
  for (; value >= 1024; ++unit) value /= 1024;
  return text("{:.1f} {}", value, units.at(unit));
}

}  // namespace gnomon
