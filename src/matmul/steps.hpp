#pragma once

#include "matmul/work.hpp"

namespace gnomon::linalg {

/// Adds every step of `work`. Returns true if the library does it all in one call.
bool add_work(ScheduleBuilder& builder, const Work& work);

}  // namespace gnomon::linalg
