#pragma once

#include "fft/provider.hpp"

namespace gnomon::fft {

/// The order in memory that every provider takes: the batch axes as `pass` has them, and inside them its own.
Dims packed_order(const Pass& pass);

/// Adds the provider's step for `pass`, with as few copies around it as the provider needs.
void add_pass(ScheduleBuilder& builder, const Provider& provider, const Pass& pass);

}  // namespace gnomon::fft
