#include <bit>

#include "core/format.hpp"
#include "core/os.hpp"
#include "dense/kernels/warp_io.cuh"
#include "dense/small.hpp"

namespace gnomon::linalg::dense {
namespace {

int tuned(const char* name, int usual) {  // TUNING
  const auto given = os::environment(name);
  return given ? std::stoi(*given) : usual;
}

/// The fewest threads that hold a matrix in so many registers each: an exchange serves all the teams of a warp at once.
int team_size_for(const Job& job, int words_an_element) {
  const int registers = job.kind == Kind::eigh && job.has(Port::q) ? 32 : 64;
  int size = 1;
  while (size < std::min(job.rows, 32) && divide_up(job.rows, size) * job.columns * words_an_element > registers)
    size *= 2;
  return tuned("T_TEAM", size);
}

std::string job_text(const Job& job) {
  std::string ports;
  for (const kernels::dense::Layout& port : job.ports) {
    ports += !port.exists ? "{}, "
                          : text("{{true, {}, {}, {}, {}, {}, {}}}, ", port.conjugate, port.rows, port.columns,
                                 port.member, port.row, port.column);
  }
  return text("{{Kind({}), Fill({}), {}, {}, {}, {}, {}, {}, {{{}}}}}", static_cast<int>(job.kind),
              static_cast<int>(job.fill), job.rows, job.columns, job.adjoint, job.estimates, job.allows_zero_pivot,
              job.is_first_status, ports);
}

}  // namespace

GpuJob gpu_job(const Job& job, Dtype dtype, std::int64_t count) {
  constexpr int threads = 32 * kernels::dense::warps_a_block;
  const auto words = static_cast<int>(size_of(dtype) / 4);
  const int team_size = team_size_for(job, words);
  const std::int64_t slots = divide_up(job.rows, team_size);
  const int right = std::max({job.ports[Port::x].columns, job.ports[Port::q].columns, 1});
  const std::int64_t widest = std::clamp<std::int64_t>(32 / (slots * words), 1, 8);
  const auto chunk = static_cast<int>(job.kind == Kind::eigh ? 1 : divide_up(right, divide_up(right, widest)));
  // Further columns go to other warps, which repeat the factorisation.
  const auto warp_columns = static_cast<int>(job.has(Port::x) ? round_up(64, chunk) : right);
  const std::int64_t warps = divide_up(count, 32 / team_size) * divide_up(right, warp_columns);
  const int pitch = kernels::dense::tile_pitch(job.rows, std::max(job.columns, chunk), team_size);
  return {.source = {.name = "gnomon_dense",
                     .code = text(R"(#include <dense/kernels/warp_io.cuh>
using namespace gnomon::kernels::dense;
struct Config {{
  using T = {};
  static constexpr int team_size = {}, chunk = {}, warp_columns = {};
  static constexpr Job job() {{ return {}; }}
}};
extern "C" __global__ void __launch_bounds__({}, {}) gnomon_dense(const JobArguments arguments) {{
  run_on_warps<Config>(arguments);
}}
)",
                                  cuda::device_type(dtype), team_size, chunk, warp_columns, job_text(job), threads,
                                  tuned("T_BLOCKS", 1)),
                     .shared_bytes = size_of(dtype) * threads * static_cast<std::size_t>(pitch)},
          .blocks = divide_up(warps, kernels::dense::warps_a_block),
          .threads = threads,
          .team_size = team_size};
}

}  // namespace gnomon::linalg::dense
