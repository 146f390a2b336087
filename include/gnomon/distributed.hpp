#pragma once

// Arrays that are shared out among the ranks of a parallel job. Link gnomon::distributed. See docs/distributed.md.

#include <gnomon/distributed/fft.hpp>
#include <gnomon/distributed/matmul.hpp>
#include <gnomon/distributed/redistribute.hpp>
#include <gnomon/distributed/solve.hpp>
#include <gnomon/distributed/sparse_solver.hpp>
// Include this after <mpi.h>, or include distributed/mpi.hpp yourself, for from_mpi.
#if defined(MPI_VERSION)
#include <gnomon/distributed/mpi.hpp>
#endif
