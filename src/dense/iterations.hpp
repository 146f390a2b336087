#pragma once

// Methods that repeat a step until the host sees that they are done.

#include "dense/work.hpp"

namespace gnomon::linalg::dense {

void add_refined_solve(Work& work, Method method, const Input& a, const SolveOptions& options, const Region& b,
                       const Region& x);

void add_polar(Work& work, const Input& a, const PolarOptions& options, const Region& u, const Region& p);

}  // namespace gnomon::linalg::dense
