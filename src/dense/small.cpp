#include "dense/small.hpp"

#include "core/format.hpp"

namespace gnomon::linalg::dense {
namespace {

using kernels::dense::Broadcast;

std::string words_for(const Job& job) {
  constexpr std::array kinds{"LU", "Cholesky", "QR", "LDL", "substitution", "substitution", "eigenvalues", "SVD"};
  return text("{}{}{}{}{}", kinds.at(static_cast<std::size_t>(job.kind)), job.has(Port::a) ? "" : " from its factors",
              job.estimates || job.has(Port::condition) ? ", condition estimate" : "",
              job.has(Port::x) ? ", solve" : "", job.refines ? " in mixed precision" : "");
}

/// Nothing if the batch of `a` alternates too often with axes that it lacks.
std::optional<Broadcast> broadcast_of(const Problem& problem) {
  Broadcast broadcast{};
  std::int64_t period = 1;
  for (std::int64_t back = 1; back <= std::ssize(problem.status_batch); period *= problem.batch.end()[-back++]) {
    const std::int64_t extent = problem.status_batch.end()[-back];
    if (extent == 1) continue;
    auto& last = broadcast.axes[std::max(broadcast.count - 1, 0)];
    if (last.first * last.second == period) {
      last.second *= extent;
    } else if (broadcast.count < Broadcast::most_axes) {
      broadcast.axes[broadcast.count++] = {period, extent};
    } else {
      return std::nullopt;
    }
  }
  return broadcast;
}

}  // namespace

bool suits_small(const Work& work, const Region& a, std::int64_t right_columns) {
  const bool fits = columns(a) <= small_order && a.spec.size() > 0 &&
                    (rows(a) <= small_order ||
                     (!work.on_cpu() && rows(a) <= 256 && rows(a) * columns(a) <= small_order * small_order));
  if (!work.problem.provider.empty()) return fits && work.problem.provider == "small";
  // With most lanes idle, LAPACK is faster unless its calls are all overhead.
  return fits && (!work.on_cpu() || members(a) >= 4 || (rows(a) <= 8 && right_columns <= small_order));
}

bool suits_small_svd(const Work& work, const Region& a) {
  // Jacobi's method does several times the arithmetic of LAPACK's, which the CPU's lanes make up for only so far.
  constexpr std::int64_t most_columns_in_lanes = 12;
  return suits_small(work, a) &&
         (!work.on_cpu() || !work.problem.provider.empty() || columns(a) <= most_columns_in_lanes);
}

bool can_serve(const Work& work, const Region& a, const Region& x) {
  return members(a) == members(x) || (!work.on_cpu() && x.spec.size() > 0 && broadcast_of(work.problem));
}

void add_small_step(Work& work, const SmallStep& step) {
  const Region& first = step.ports.front().second.value();
  Job job{step.kind,
          step.fill,
          static_cast<int>(rows(first)),
          static_cast<int>(columns(first)),
          step.adjoint,
          step.estimates,
          step.allows_zero_pivot,
          false,
          step.pencil,
          static_cast<int>(step.first_eigenvalue),
          {}};
  std::array<Place, Port::port_count> places{};
  std::int64_t count = members(first);
  for (const auto& [port, region] : step.ports) {
    if (!region || region->spec.size() == 0) continue;
    job.ports[port] = layout_of(*region);
    places.at(port) = region->place;
    if (port == Port::x) count = members(*region);
  }
  job.refines = step.refines;
  job.broadcasts = count != members(first);
  Broadcast broadcast = job.broadcasts ? broadcast_of(work.problem).value() : Broadcast{};
  // Only a norm needs the other triangle.
  if (job.kind == Kind::cholesky && !job.estimates && !job.refines && !job.has(Port::norm) && !job.has(Port::condition))
    job.fill = Fill::lower;
  job.is_first_status = job.has(Port::a) && work.begin_statuses(true);
  work.providers_used.insert("small");

  RunJob run;
  std::string manner = "a matrix in each lane of a vector";
  if (work.on_cpu()) {
    run = cpu_job(job, first.spec.dtype);
  } else {
    const GpuJob launch = gpu_job(job, first.spec.dtype, count);
    broadcast.rounds = launch.rounds;
    manner = launch.team_size == 1 ? "one kernel, with a thread for each matrix"
                                   : text("one kernel, with {} threads for each matrix", launch.team_size);
    run = [kernel = cuda::ParallelLoads::load(work.builder.device(), launch.source), blocks = launch.blocks,
           threads = launch.threads](const Context& context, const JobArguments& arguments) {
      kernel.get()->launch(context, blocks, threads, {&arguments});
    };
  }
  work.builder.add({.description = text("{} of {}; {}", words_for(job), first.spec, manner),
                    .run = [run, places, count, broadcast, cutoff = step.cutoff,
                            statuses = work.statuses.place](const Frame& frame) {
                      JobArguments arguments{
                          {}, Execution::of(frame).reports(frame[statuses]), count, cutoff, broadcast};
                      for (std::size_t i = 0; i < places.size(); ++i) arguments.ports[i] = frame[places.at(i)];
                      run(*frame.context, arguments);
                    }});
}

}  // namespace gnomon::linalg::dense
