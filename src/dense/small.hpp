#pragma once

// The provider for batches of small matrices: one kernel on a GPU, and on the CPU a matrix in each lane of a vector.

#include "dense/kernels/job.cuh"
#include "dense/work.hpp"

namespace gnomon::linalg::dense {

using kernels::dense::Job;
using kernels::dense::JobArguments;
using kernels::dense::Kind;
using kernels::dense::Port;

struct SmallStep {
  Kind kind;
  Fill fill = Fill::general;
  bool adjoint = false;
  bool estimates = false;
  bool allows_zero_pivot = false;
  bool refines = false;
  kernels::dense::Pencil pencil{};
  std::int64_t first_eigenvalue = 0;
  double cutoff = 0;
  /// The first is `a` or the factors.
  std::vector<std::pair<Port, std::optional<Region>>> ports;
};

/// True if it should take the batch `a`, with that many columns to solve for. On a GPU it also takes matrices of up to
/// 256 rows that have no more elements than a square one.
bool suits_small(const Work& work, const Region& a, std::int64_t right_columns = 0);

/// The same for the SVD of a matrix that is not wide.
bool suits_small_svd(const Work& work, const Region& a);

/// True if one step can take the batch `a` with the solutions `x`, to which it may have to broadcast.
bool can_serve(const Work& work, const Region& a, const Region& x);

void add_small_step(Work& work, const SmallStep& step);

using RunJob = std::function<void(const Context&, const JobArguments&)>;
RunJob cpu_job(const Job& job, Dtype dtype);

struct GpuJob {
  cuda::KernelSource source;
  std::int64_t blocks;
  int threads;
  int team_size;
  int rounds;
};
GpuJob gpu_job(const Job& job, Dtype dtype, std::int64_t count);

}  // namespace gnomon::linalg::dense
