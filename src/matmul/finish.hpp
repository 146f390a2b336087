#pragma once

// The one pass that turns a bare product into the result.

#include "layout/elementwise.hpp"
#include "matmul/kernels/epilog.cuh"
#include "matmul/work.hpp"

namespace gnomon::linalg {

/// Takes `a` as the bare product and ignores `b` and the bias gradient. Both auxiliary roles are M x N, and for ReLU
/// hold a byte for each element. The product may be the same elements as `d`, and so may `c`.
void add_finish(ScheduleBuilder& builder, Work work);

using FinishFunction = std::function<void(const Context&, const kernels::FinishArguments&)>;

/// Over d, the product, c, the bias and the auxiliary array.
layout::Loops finish_loops(const Work& work);
/// Everything but flags has the product's dtype.
FinishFunction plan_cpu_finish(const Work& work);
layout::ElementLaunch gpu_finish_launch(const Work& work);

}  // namespace gnomon::linalg
