#pragma once

// Opening parallel MUMPS, and telling where its parallel analysis may crash.

#include "distributed/solvers/mpi_library.hpp"
#include "distributed/solvers/work.hpp"

namespace gnomon::distributed {

inline constexpr const char* how_to_install_mumps = "apt install libmumps-ptscotch-dev libopenblas0";

/// `letter` is LAPACK's for the dtype, and `release` is such as "5.5".
Library open_parallel_mumps(char letter, const std::string& release);

/// Before 7.0.5, PT-Scotch may crash or hang where it folds an uneven graph from 8 ranks or more onto half of them.
/// Collective.
bool has_unsafe_scotch(const Work& work, const Library& mumps);

/// Whether a row or a column may be over a quarter full, from each rank's entries of whole rows. Collective.
bool may_have_dense_line(Work& work, int order, const std::vector<int>& rows, const std::vector<int>& columns);

}  // namespace gnomon::distributed
