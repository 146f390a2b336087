#pragma once

// What the structure and the scales of a factor must be, and the matrices that they stand for.

#include "matmul/problem.hpp"

namespace gnomon::linalg {

/// Checks a factor against its structure, and returns that without what has no bearing on it.
Structure checked_structure(Role role, const StructuredSpec& factor);

/// The factor as matrices. A diagonal repeats along K, and a 2:4 matrix has the strides that it had before compression.
Spec matrices_of(const Problem& problem, Role role);

/// These three have the whole batch's axes, and two more even where a factor is a vector.
Spec repeated_factor(const Problem& problem, Role role);
Spec with_unit_axes(const Problem& problem, Spec result);
/// `c` is read as matrices if it can be, and otherwise as the result is, without the axis that a vector lacks.
Spec repeated_c(const Problem& problem);

/// Checks the factors' blocks and scales, and states the result's.
void state_block_scaling(Problem& problem);

}  // namespace gnomon::linalg
