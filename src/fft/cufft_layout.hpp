#pragma once

#include "fft/provider.hpp"

namespace gnomon::fft {

/// From this length on, a block of threads holds too few strided lines for our kernel to beat cuFFT's.
inline constexpr std::int64_t long_line_points = 4096;

/// A pass in the terms of cuFFT's advanced data layout.
struct CufftLayout {
  struct Side {
    std::vector<long long> extents;
    long long stride = 1;    ///< Along the innermost axis.
    long long distance = 1;  ///< From one transform to the next.
  };
  std::vector<long long> lengths;
  long long batch = 1;
  Side input;
  Side output;
};

/// True if too few lines along some axis fit on chip together for their neighbouring points to fill a sector of memory.
/// Transposing such lines is faster than transforming them where they are.
bool has_long_outer_lines(const Pass& pass);

/// Nothing unless each side is one batch axis and a block of transformed axes that is dense but for its stride.
/// The real side of a real transform must also be contiguous and aligned as complex numbers are.
std::optional<CufftLayout> cufft_layout(const Pass& pass);

/// True if cuFFT would finish sooner with the transformed axes innermost in the output.
bool gains_from_packed_output(const Pass& pass);

}  // namespace gnomon::fft
