#pragma once

#include "dense/work.hpp"

namespace gnomon::linalg::dense {

/// The last step: hands the statuses to the caller, or waits for them and throws or warns.
void add_verdict(Work& work);

}  // namespace gnomon::linalg::dense
