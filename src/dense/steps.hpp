#pragma once

#include "dense/work.hpp"

namespace gnomon::linalg::dense {

/// Declares the problem's operands, and adds the steps of its task.
void add_task(Work& work);

}  // namespace gnomon::linalg::dense
