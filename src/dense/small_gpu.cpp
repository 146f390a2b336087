#include <bit>

#include "core/format.hpp"
#include "core/os.hpp"
#include "dense/kernels/warp_io.cuh"
#include "dense/small.hpp"

namespace gnomon::linalg::dense {
namespace {

using kernels::dense::piece_bytes;
using kernels::dense::Tile;

int tuned(const char* name, int usual) {  // TUNING
  const auto given = os::environment(name);
  return given ? std::stoi(*given) : usual;
}

/// The registers that a thread's part of the matrix takes.
std::int64_t registers_for(const Job& job, int team_size, int words_an_element) {
  return divide_up(job.rows, team_size) * job.columns * words_an_element;
}

/// A thread on its own exchanges nothing, and in a smaller team an exchange serves more of the warp's matrices at once.
int team_size_for(const Job& job, int words) {
  const bool is_eigh = job.kind == Kind::eigh;
  if (job.rows <= 12 && registers_for(job, 1, words) <= (job.kind == Kind::lu ? 144 : 72)) return tuned("T_TEAM", 1);
  int size = 2;
  while (size < 32 && (divide_up(job.rows, size) > 4 || registers_for(job, size, words) > (is_eigh ? 128 : 72)))
    size *= 2;
  return tuned("T_TEAM", size);
}

/// Asking for eight blocks on a multiprocessor holds the compiler to 128 registers, which it would otherwise pass.
int least_blocks(const Job& job, int team_size, int words) {
  return tuned("T_BLOCKS", job.kind != Kind::eigh && job.ports[Port::x].columns <= 1 && !job.has(Port::q) &&
                                   registers_for(job, team_size, words) <= 72
                               ? 8
                               : 1);
}

/// Enough for any of the job's arrays, and for its rows to change places.
unsigned tile_pieces(const Job& job, int team_size, int chunk, unsigned element_bytes) {
  std::int64_t most = 0;
  const auto include = [&](const Tile& tile, unsigned bytes) {
    most = std::max(most, divide_up(std::int64_t{tile.place(tile.size())} * bytes, piece_bytes));
  };
  for (const int columns : {job.columns, chunk})
    include(Tile(job.rows, columns, true, team_size, element_bytes), element_bytes);
  for (const Port port : {Port::a, Port::b, Port::x, Port::factors, Port::taus, Port::l, Port::u, Port::q}) {
    const bool by_chunks = port == Port::b || port == Port::x || (port == Port::q && job.kind == Kind::qr);
    if (job.has(port))
      include(Tile(job.ports[port], by_chunks ? chunk : job.columns, team_size, element_bytes), element_bytes);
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
          .team_size = team_size};
}

}  // namespace gnomon::linalg::dense
