#pragma once

// Filters that visit each line once: on chip on a GPU, in cache on the CPU.

#include "fft/block_shape.hpp"
#include "fft/line_filter.hpp"

namespace gnomon::fft {

/// False if lines of this length certainly cannot be fused on the device.
bool may_fuse(Device device, const LineFft& fft);

/// Adds the steps of `filter`, on any dtypes and layouts, or adds nothing and returns false.
bool add_fused(ScheduleBuilder& builder, const LineFilter& filter);

/// The spectrum that makes `filter` convolve with `taps`, which may repeat along other axes as a spectrum may.
Region add_spectrum_of(ScheduleBuilder& builder, const Region& taps, const LineFilter& filter);

/// The least of a few even lengths to the octave that is at least `length`. Few, because each compiles a kernel.
std::int64_t next_window_length(std::int64_t length);

}  // namespace gnomon::fft
