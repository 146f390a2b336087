#pragma once

#include "fft/line_filter.hpp"

namespace gnomon::fft {

/// Does a filter of a length that a GPU cannot fuse, such as a prime, as a circular convolution inside a transform of
/// twice that length. Returns false, perhaps after adding steps, if that would not pay.
bool add_as_convolution(ScheduleBuilder& builder, const LineFilter& filter);

}  // namespace gnomon::fft
