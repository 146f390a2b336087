#pragma once

// How the line kernel divides a GPU among its transforms.

#include <gnomon/runtime.hpp>

namespace gnomon::fft {

struct LineFft {
  Dtype precision;
  std::int64_t length;
  bool real;
};

/// The arguments of a device::BlockFft, and what they ask of a multiprocessor.
struct BlockShape {
  int max_points = 0;
  int ffts = 0;
  bool across = false;
  int threads = 0;
  std::size_t shared_bytes = 0;
  /// The blocks that a multiprocessor is to hold, which limits each thread's registers.
  int resident_blocks = 0;
};

bool fits_in_block(const LineFft& fft, const GpuProperties& gpu);

/// For an FFT that fits. `across` is for lines that lie side by side in memory.
BlockShape choose_block_shape(const LineFft& fft, bool across, const GpuProperties& gpu);

}  // namespace gnomon::fft
