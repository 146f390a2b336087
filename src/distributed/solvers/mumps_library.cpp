#include "distributed/solvers/mumps_library.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "core/os.hpp"

namespace gnomon::distributed {
namespace {

std::ptrdiff_t most_repeats(std::vector<int> indices) {
  std::ranges::sort(indices);
  std::ptrdiff_t most = 0;
  for (auto run = indices.begin(); run != indices.end();) {
    const auto next = std::upper_bound(run, indices.end(), *run);
    most = std::max(most, next - run);
    run = next;
  }
  return most;
}

}  // namespace

Library open_parallel_mumps(char letter, const std::string& release) {
  // Its threads would call MPI side by side, which few jobs allow.
  os::set_default_environment("SCOTCH_PTHREAD_NUMBER", "1");
  return Library::open({
      .name = "Parallel MUMPS",
      .variable = text("GNOMON_PARALLEL_{}MUMPS_LIBRARY", static_cast<char>(letter - 'a' + 'A')),
      .files = {text("lib{}mumps_ptscotch-{}.so", letter, release), text("lib{}mumps-{}.so", letter, release),
                text("lib{}mumps.so", letter)},
      .package_folders = {},
      .symbol = text("{}mumps_c", letter),
      .check = require_running_mpi,
      .advice = text("This build works with MUMPS {}: {}.", release, how_to_install_mumps),
  });
}

bool has_unsafe_scotch(const Work& work, const Library& mumps) {
  if (work.ranks.size() < 8) return false;
  constexpr std::array first_safe{7, 0, 5};
  std::array version = first_safe;
  if (auto* const ask = mumps.find<void(int*, int*, int*)>("SCOTCH_version"))
    ask(version.data(), &version[1], &version[2]);
  return std::ranges::min(work.ranks.group().one_from_each(version)) < first_safe;
}

bool may_have_dense_line(Work& work, int order, const std::vector<int>& rows, const std::vector<int>& columns) {
  std::ptrdiff_t in_row = 0;
  std::ptrdiff_t in_column = 0;
  work.together([&] {
    in_row = most_repeats(rows);
    in_column = most_repeats(columns);
  });
  Group& group = work.ranks.group();
  const std::vector in_columns = group.one_from_each(in_column);
  const std::ptrdiff_t longest_row = std::ranges::max(group.one_from_each(in_row));
  return std::max(longest_row, std::reduce(in_columns.begin(), in_columns.end())) > order / 4;
}

}  // namespace gnomon::distributed
