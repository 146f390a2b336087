#include <bit>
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
  double points = 0;
  for (const std::int64_t length : lengths) {
    // Long transforms work out most of their twiddles as they go, but FFTW's only for powers of two.
    const bool few = input.spec.device.is_cuda() || std::has_single_bit(static_cast<std::uint64_t>(length));
    const auto twiddles = static_cast<double>(few ? std::min<std::int64_t>(length, 1 << 20) : length);
    // Bluestein's method keeps a chirp and its padded transform.
    points += device::is_fast_length(length) ? twiddles : 5 * static_cast<double>(length);
  }
  return static_cast<std::size_t>(std::min(points * static_cast<double>(size_of(complex_dtype(precision))), 0x1p62));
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
