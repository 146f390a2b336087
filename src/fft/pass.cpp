#include <gnomon/device/fft/schedule.cuh>

#include "core/format.hpp"
#include "fft/provider.hpp"

namespace gnomon::fft {

Dims Pass::input_shape() const {
  Dims shape = input.spec.shape;
  for (std::size_t i = 0; i < axes.size(); ++i) shape[axes[i]] = lengths[i];
  if (kind == Kind::c2r) shape[axes.back()] = lengths.back() / 2 + 1;
  return shape;
}

std::size_t Pass::table_bytes() const {
  std::size_t points = 0;
  // Bluestein's method keeps a chirp and its transform, of up to four times the length.
  for (const std::int64_t length : lengths)
    points += static_cast<std::size_t>(length) * (device::is_fast_length(length) ? 1 : 8);
  return points * size_of(complex_dtype(precision));
}

std::string Pass::describe() const {
  const char* type = kind == Kind::r2c                 ? "r2c"
                     : kind == Kind::c2r               ? "c2r"
                     : direction == Direction::forward ? "forward c2c"
                                                       : "inverse c2c";
  return text("{} of length {} along axes {} in {}{}{}{}{}", type, lengths, axes, precision,
              is_in_place() ? ", in place" : "", scale == 1 ? "" : text(", times {:g}", scale),
              prolog != nullptr ? ", with the prolog" : "", epilog != nullptr ? ", with the epilog" : "");
}

}  // namespace gnomon::fft
