#pragma once

// Cuts a transform over any number of axes into the passes that a provider takes.

#include "fft/choice.hpp"

namespace gnomon::fft {

/// The same work without axes of length 1, with the others from the outermost in memory to the innermost.
/// A halved axis stays, and stays last.
Pass simplified(Pass transform);

/// Adds the steps of a simplified transform.
void add_passes(ScheduleBuilder& builder, const Provider& provider, const Pass& transform);

/// Simplifies a transform, chooses its provider and adds its steps.
void add_transform(ScheduleBuilder& builder, const Pass& transform, std::string_view forced = {});

}  // namespace gnomon::fft
