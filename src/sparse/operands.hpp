#pragma once

// Between the caller's operands, of any rank and layout, and what the providers take.

#include "sparse/providers.hpp"

namespace gnomon::sparse {

/// Declares the operands, adds the steps that stage them, calls `add_product`, and adds the step that delivers c.
void with_staged_operands(ScheduleBuilder& builder, const Problem& problem,
                          const std::function<void(const Operands&)>& add_product);

}  // namespace gnomon::sparse
