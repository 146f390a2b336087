#pragma once

#include "dense/work.hpp"

namespace gnomon::linalg::dense {

struct LeastSquaresRegions {
  Region x;
  Region residuals;
  Region rank;
  Region singular_values;
};

void add_least_squares(Work& work, const Input& a, const LeastSquaresOptions& options, const Region& b,
                       const LeastSquaresRegions& results);

}  // namespace gnomon::linalg::dense
