#include "core/format.hpp"
#include "dense/kernels/warp_io.cuh"
#include "dense/small.hpp"

namespace gnomon::linalg::dense {
namespace {

using kernels::dense::piece_bytes;
using kernels::dense::Tile;

/// The registers that a thread's part of the matrix takes.
std::int64_t registers_for(const Job& job, int team_size, int words_an_element) {
  return divide_up(job.rows, team_size) * job.columns * words_an_element;
}

/// A thread on its own exchanges nothing, and in a smaller team an exchange serves more of the warp's matrices at once.
int team_size_for(const Job& job, int words) {
  // With more rows for each thread of a team, the compiler gives up on keeping them in registers.
  const auto fits = [&](int size, int registers) {
    return divide_up(job.rows, size) <= (size == 1 ? 12 : 4) && registers_for(job, size, words) <= registers;
  };
  const bool is_plain_eigh = job.kind == Kind::eigh && !job.has(Port::metric);
  // Cholesky's method holds one triangle, and eigh gains most from a small team.
  const int usual = job.kind == Kind::cholesky || is_plain_eigh ? 128 : 72;
  constexpr int most = 144;
  if (fits(1, job.kind == Kind::lu || is_plain_eigh ? most : 72)) return 1;
  int size = 2;
  while (size < 32 && !fits(size, usual)) size *= 2;
  for (int fewer = 4; fewer < size; fewer *= 2) {
    if (fits(fewer, most) && 4 * round_up(job.rows, fewer) <= 3 * round_up(job.rows, size) && job.kind != Kind::svd)
      return fewer;
  }
  return size;
}

/// Asking for more blocks on a multiprocessor holds the compiler to fewer registers: 168 for six, and 128 for eight.
int least_blocks(const Job& job, int team_size, int words) {
  const std::int64_t registers = registers_for(job, team_size, words);
  if (job.ports[Port::x].columns > 1 || (job.has(Port::q) && job.kind != Kind::eigh) || job.has(Port::metric) ||
      job.has(Port::unitary) || job.has(Port::rank) || job.kind == Kind::ldl || job.refines)
    return 1;
  if (job.kind == Kind::eigh || job.kind == Kind::svd) return registers <= 64 ? 8 : registers <= 72 ? 6 : 1;
  return registers <= 72 ? 8 : job.kind == Kind::cholesky && registers <= 128 ? 6 : 1;
}

bool goes_by_chunks(const Job& job, int port) {
  constexpr std::array always{Port::b, Port::x, Port::unitary, Port::positive, Port::permutation};
  return std::ranges::count(always, port) > 0 || (port == Port::q && job.kind != Kind::eigh);
}

/// Enough for any of the job's arrays, and for its rows to change places.
unsigned tile_pieces(const Job& job, int team_size, int chunk, unsigned element_bytes) {
  std::int64_t most = 0;
  const auto include = [&](const Tile& tile, unsigned bytes) {
    most = std::max(most, divide_up(std::int64_t{tile.place(tile.size())} * bytes, piece_bytes));
  };
  for (const int columns : {job.columns, chunk})
    include(Tile(job.rows, columns, true, team_size, element_bytes), element_bytes);
  for (int port = 0; port < Port::port_count; ++port) {
    if (job.ports[port].exists)
      include(Tile(job.ports[port], goes_by_chunks(job, port) ? chunk : job.columns, team_size, element_bytes),
              element_bytes);
  }
  // A column of indices or of eigenvalues may have gaps where one of elements has none.
  return static_cast<unsigned>(most) + 32 / team_size;
}

std::string job_text(const Job& job) {
  std::string ports;
  for (const kernels::dense::Layout& port : job.ports) {
    ports += !port.exists ? "{}, "
                          : text("{{true, {}, {}, {}, {}, {}, {}, {}}}, ", port.conjugate, port.is_aligned, port.rows,
                                 port.columns, port.member, port.row, port.column);
  }
  return text("{{Kind({}), Fill({}), {}, {}, {}, {}, {}, {}, Pencil({}), {}, {{{}}}, {}, {}}}",
              static_cast<int>(job.kind), static_cast<int>(job.fill), job.rows, job.columns, job.adjoint, job.estimates,
              job.allows_zero_pivot, job.is_first_status, static_cast<int>(job.pencil), job.first_eigenvalue, ports,
              job.broadcasts, job.refines);
}

}  // namespace

GpuJob gpu_job(const Job& job, Dtype dtype, std::int64_t count) {
  constexpr int threads = 32 * kernels::dense::warps_a_block;
  const auto words = static_cast<int>(size_of(dtype) / 4);
  // Refinement keeps the matrix beside its factors.
  const int team_size = team_size_for(job, job.refines ? 3 * words / 2 : words);
  const std::int64_t slots = divide_up(job.rows, team_size);
  int right = 1;
  for (int port = 0; port < Port::port_count; ++port)
    right = std::max(right, goes_by_chunks(job, port) ? job.ports[port].columns : 1);
  // What follows an SVD is little of its time, and each column of a chunk takes seconds to compile.
  const int most = job.refines ? 1 : job.has(Port::unitary) || job.has(Port::rank) ? 2 : 8;
  const std::int64_t widest = std::clamp<std::int64_t>(32 / (slots * words), 1, most);
  const auto chunk = static_cast<int>(divide_up(right, divide_up(right, widest)));
  // Further columns go to other warps, which repeat the factorisation.
  const auto warp_columns = static_cast<int>(job.has(Port::x) ? round_up(64, chunk) : right);
  const std::int64_t sets = divide_up(count, 32 / team_size);
  const std::int64_t groups = divide_up(right, warp_columns);
  // Each warp factors a matrix that it shares, so there are no more than fill a large GPU.
  constexpr std::int64_t enough_warps = 4096;
  const std::int64_t rounds = job.broadcasts ? std::min<std::int64_t>(divide_up(sets * groups, enough_warps), 64) : 1;
  const std::int64_t warps = divide_up(sets, rounds) * groups;
  const unsigned pieces = tile_pieces(job, team_size, chunk, static_cast<unsigned>(size_of(dtype)));
  return {.source = {.name = "gnomon_dense",
                     .code = text(R"(#include <dense/kernels/warp_io.cuh>
using namespace gnomon::kernels::dense;
struct Config {{
  using T = {};
  static constexpr int team_size = {}, chunk = {}, warp_columns = {}, tile_pieces = {};
  static constexpr Job job() {{ return {}; }}
}};
extern "C" __global__ void __launch_bounds__({}, {}) gnomon_dense(const JobArguments arguments) {{
  run_on_warps<Config>(arguments);
}}
)",
                                  cuda::device_type(dtype), team_size, chunk, warp_columns, pieces, job_text(job),
                                  threads, least_blocks(job, team_size, words)),
                     .shared_bytes = std::size_t{piece_bytes} * pieces * kernels::dense::warps_a_block},
          .blocks = divide_up(warps, kernels::dense::warps_a_block),
          .threads = threads,
          .team_size = team_size,
          .rounds = static_cast<int>(rounds)};
}

}  // namespace gnomon::linalg::dense
