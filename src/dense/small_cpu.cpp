#include "dense/lane_io.hpp"

namespace gnomon::linalg::dense {
namespace {

/// A multiple of every count of lanes.
constexpr std::int64_t members_a_group = 8;

template <class T, Kind What>
void run_groups(const Job& job, const JobArguments& arguments, std::int64_t begin, std::int64_t end) {
  with_simd_up_to_32([&]<int Bytes>() {
    using Io = LaneIo<T, Bytes>;
    const std::int64_t last = std::min<std::int64_t>(end * members_a_group, arguments.members);
    for (std::int64_t first = begin * members_a_group; first < last; first += Io::lanes) {
      Io io(job, arguments, first);
      kernels::dense::run_job<What>(io);
    }
  });
}

}  // namespace

RunJob cpu_job(const Job& job, Dtype dtype) {
  const auto run = with_element_type(dtype, [&]<class T>(T /*type*/) {
    return std::array{run_groups<T, Kind::lu>,   run_groups<T, Kind::cholesky>, run_groups<T, Kind::qr>,
                      run_groups<T, Kind::ldl>,  run_groups<T, Kind::lower>,    run_groups<T, Kind::upper>,
                      run_groups<T, Kind::eigh>, run_groups<T, Kind::svd>}
        .at(static_cast<std::size_t>(job.kind));
  });
  const std::int64_t grain = 1 + 20000 / (std::int64_t{job.rows} * job.columns * (job.columns + 16));
  return [job, run, grain](const Context& context, const JobArguments& arguments) {
    const auto body = [&](std::int64_t begin, std::int64_t end, int) { run(job, arguments, begin, end); };
    parallel_for(context.threads(), divide_up(arguments.members, members_a_group), grain, std::cref(body));
  };
}

}  // namespace gnomon::linalg::dense
