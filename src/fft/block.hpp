#pragma once

// The host's side of kernels/lines.cuh.

#include "fft/line_filter.hpp"
#include "fft/provider.hpp"
#include "layout/elementwise.hpp"

namespace gnomon::fft {

/// For a pass along one axis, or a filter, whose length fits in a block. Neither needs a GPU.
layout::ElementLaunch block_launch(const Pass& pass, const GpuProperties& gpu);
layout::ElementLaunch block_launch(const LineFilter& filter, const GpuProperties& gpu);

/// The step that does `filter` on a GPU, on any dtypes and layouts. Its length must fit in a block.
Step build_block_filter(const LineFilter& filter);

}  // namespace gnomon::fft
