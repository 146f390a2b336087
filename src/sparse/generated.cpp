// Chooses and writes the kernel for a product from its format.

#include <bit>

#include "core/format.hpp"
#include "sparse/hooks.hpp"
#include "sparse/kernels/scatter.cuh"
#include "sparse/providers.hpp"

namespace gnomon::sparse {
namespace {

using ops::Operation;
using ops::Role;

/// The way from a row to its elements.
struct Descent {
  std::vector<Role> roles{};
  int shared_loop = -1;
  int known_at = -1;
  ops::Source inner{};
};

/// Notes what a loop over a level says of the inner index. False if it would have to agree with an earlier one.
bool learn_from(const ops::Shape& shape, int level, int inner, Descent& descent) {
  const ops::Term& term = shape.levels[level].term;
  const int earlier = std::exchange(descent.shared_loop, descent.shared_loop < 0 ? level : descent.shared_loop);
  if (term.operation >= Operation::quotient) {
    if (earlier < 0) return true;
    const bool is_quotient = term.operation == Operation::quotient;
    descent.inner = {inner, is_quotient ? level : earlier, term.operand, is_quotient ? earlier : level, 1, true};
  } else if (earlier >= 0) {
    return false;
  } else if (term.operation == Operation::none) {
    descent.inner = {inner, level, 1, 0, 0, false};
  } else {
    const bool is_first = term.dimension == inner;
    const bool is_sum = term.operation == Operation::sum;
    descent.inner = {inner,           level, is_first || is_sum ? 1 : -1, is_first ? term.operand : term.dimension,
                     is_sum ? -1 : 1, false};
  }
  descent.known_at = level;
  return true;
}

/// Nothing if finding a row's elements would take a search.
std::optional<Descent> descent_for(const Problem& problem) {
  const Structure& structure = *problem.outline;
  const ops::Shape& shape = structure.kernel_shape;
  const int inner = problem.inner_dimension();
  Descent descent;
  for (int level = 0; level < shape.depth; ++level) {
    const ops::Term& term = shape.levels[level].term;
    if (descent.known_at < 0 && (term.dimension == inner || (term.is_diagonal() && term.operand == inner))) {
      if (!learn_from(shape, level, inner, descent)) return std::nullopt;
      descent.roles.push_back(Role::loop);
    } else if (shape.levels[level].kind == ops::Kind::dense) {
      descent.roles.push_back(Role::locate);
    } else if (level == 0 && shape.rank == 2 && shape.levels[0].kind == ops::Kind::compressed &&
               term.operation == Operation::none && structure.is_canonical && structure.recipe().chain_end(0) == 0) {
      descent.roles.push_back(Role::lead);
    } else {
      return std::nullopt;
    }
  }
  return descent;
}

struct Team {
  int lanes = 1;
  int column_lanes = 1;
  int columns_each = 1;
  bool packs = false;
  int unroll = 4;
};

int power_up_to(std::int64_t wanted, int most) {
  return static_cast<int>(std::bit_ceil(static_cast<std::uint64_t>(std::clamp<std::int64_t>(wanted, 1, most))));
}

/// True if one aligned access takes `count` neighbouring columns, wherever a thread's begin.
bool packs(const Spec& spec, std::int64_t count) {
  const auto is_whole = [&](std::int64_t number) { return number % count == 0; };
  const std::size_t bytes = size_of(spec.dtype) * count;
  return count > 1 && spec.strides[3] == 1 && bytes <= spec.alignment && is_whole(spec.shape[3]) &&
         std::all_of(spec.strides.begin(), spec.strides.end() - 1, is_whole);
}

/// Shares out the columns.
Team across_columns(const Spec& b, int least_lanes) {
  const std::int64_t columns = b.shape[3];
  if (b.strides[3] != 1) return {.columns_each = power_up_to(columns, 8)};
  int pack = static_cast<int>(planned_alignment / size_of(b.dtype));
  while (pack > 1 && (!packs(b, pack) || pack > 8 || columns < std::int64_t{pack} * least_lanes)) pack /= 2;
  const int lanes = std::max(power_up_to(divide_up(columns, pack), 32), least_lanes);
  return {.column_lanes = lanes,
          .columns_each = pack > 1 ? pack : power_up_to(divide_up(columns, lanes), 4),
          .packs = pack > 1};
}

/// Nothing if some row would keep its team long after the others are done.
std::optional<Team> team_for(const Problem& problem, const Operands& operands, const Descent& descent) {
  const Structure& structure = *problem.outline;
  const std::int64_t columns = problem.columns();
  Team team = across_columns(operands.b.spec, 1);
  const int shared = descent.shared_loop;
  const std::int64_t mean = structure.levels[shared].count / structure.parents(shared);
  const bool has_inner_loop = descent.known_at > shared;
  // Where the last level runs along the rows, neighbouring rows read neighbouring values, and a row needs one lane.
  const ops::Term& last = structure.kernel_shape.levels[structure.recipe().depth() - 1].term;
  if (descent.roles.back() == Role::loop || last.operation == Operation::remainder) {
    team.lanes = columns > 1 ? power_up_to(mean / 32 + 1, std::max(16 / team.column_lanes, 1))
                             : power_up_to(mean / (has_inner_loop ? 4 : 8) + 1, 32);
  }
  if (has_inner_loop || (team.columns_each > 2 && !team.packs)) {
    team.unroll = 2;
  } else if (structure.levels[shared].longest <= 8LL * team.lanes) {
    team.unroll = static_cast<int>(divide_up(structure.levels[shared].longest, team.lanes));
  }

  double steps = 1.0 / (team.lanes * team.unroll);
  for (int level = shared; level <= descent.known_at; ++level) {
    if (descent.roles[level] == Role::loop) steps *= static_cast<double>(structure.levels[level].longest);
  }
  // A step waits for memory twice, in which time the whole GPU gets through about this many products.
  constexpr double products_a_step = 6e5;
  const double products =
      static_cast<double>(structure.stored()) * static_cast<double>(operands.c.spec.shape[1] * columns);
  if (steps > std::max(32.0, products / products_a_step)) return std::nullopt;
  return team;
}

std::string descent_code(const Descent& descent) {
  std::string roles;
  for (const Role role : descent.roles) roles += text("Role({}), ", static_cast<int>(role));
  const ops::Source& inner = descent.inner;
  return text(R"(static constexpr Role role(int level) {{ constexpr Role roles[]{{{}}}; return roles[level]; }}
  static constexpr Source inner_source() {{ return {{{}, {}, {}, {}, {}, {}}}; }}
  static constexpr int shared_loop = {}, known_at = {};)",
              roles, inner.dimension, inner.level, inner.scale, inner.other, inner.sign, inner.is_other_a_level,
              descent.shared_loop, descent.known_at);
}

/// With room to spare for a sum of two, and for the steps that an unrolled loop takes past its end.
bool suits_int(const Structure& structure) {
  const auto is_small = [](std::int64_t number) { return number < 1 << 29; };
  return std::ranges::all_of(structure.shape, is_small) &&
         std::ranges::all_of(structure.levels,
                             [](const Structure::Level& level) { return level.count < (1LL << 31) - 1024; });
}

}  // namespace

Generated generate(const Problem& problem, const Operands& operands) {
  const Structure& structure = *problem.outline;
  const Dims& shape = operands.c.spec.shape;
  const bool has_terms = structure.stored() > 0 && problem.inner() > 0;
  if (!has_terms) return {.source{}, .gathers = false, .adds = true, .blocks = 0, .words{}};

  const std::optional<Descent> descent = descent_for(problem);
  const std::optional<Team> gathering = descent ? team_for(problem, operands, *descent) : std::nullopt;
  const bool is_wide = operands.b.spec.strides[3] == 1 && shape[3] >= 16;
  const Team team = gathering ? *gathering
                    : is_wide ? across_columns(operands.b.spec, 32)
                              : Team{.lanes = 32, .columns_each = power_up_to(shape[3], 4)};
  const bool leads = gathering && descent->roles[0] == Role::lead;
  const std::int64_t threads =
      !gathering ? 32 * divide_up(structure.stored(), std::int64_t{ops::scatter_steps} * team.lanes)
                 : (leads ? structure.levels[0].count : shape[0] * shape[2]) * team.lanes * team.column_lanes;
  const std::int64_t layers = shape[1] * divide_up(shape[3], std::int64_t{team.column_lanes} * team.columns_each);

  const char* method = gathering ? "gather" : "scatter";
  Generated made{.source = {.name = text("gnomon_{}", method), .code{}},
                 .gathers = gathering.has_value(),
                 .adds = leads || !gathering,
                 .blocks = divide_up(threads, ops::block_threads) * layers,
                 .words = gathering ? text("{} threads gather each row", team.lanes * team.column_lanes)
                                    : "each warp takes as many values, and adds atomically"};
  const DeviceFunction prolog_a = link_function(problem.options.prolog_a, "prolog_a", problem.compute, made.source);
  const DeviceFunction prolog_b = link_function(problem.options.prolog_b, "prolog_b", problem.compute, made.source);
  made.source.code = text(
      R"(#include <sparse/kernels/{0}.cuh>
using namespace gnomon::kernels::sparse;
using T = {1};
{2}struct Config {{
  using A = {3};
  using B = {4};
  using C = {5};
  using T = ::T;
  using Index = {6};
  {7}
  static constexpr int row = {8}, inner = {9}, lanes = {10}, column_lanes = {11}, columns_each = {12}, unroll = {13};
  static constexpr bool is_vector = {14}, has_unit_rows = {15}, conjugates_a = {16}, conjugates_b = {17};
  static constexpr bool packs_b = {21}, packs_c = {22};
  {18}
  static __device__ __forceinline__ T prolog_a(T x) {{ return {19}; }}
  static __device__ __forceinline__ T prolog_b(T x) {{ return {20}; }}
}};
extern "C" __global__ void __launch_bounds__(block_threads) gnomon_{0}(const __grid_constant__ Product product) {{
  {0}<Config>(product);
}}
)",
      method, cuda::device_type(problem.compute), prolog_a.declaration + prolog_b.declaration,
      cuda::device_type(operands.values.spec.dtype), cuda::device_type(operands.b.spec.dtype),
      cuda::device_type(made.adds ? problem.compute : operands.c.spec.dtype), suits_int(structure) ? "int" : "Long",
      shape_code(gathering ? structure.kernel_shape : Decoded::shape_for(structure)), problem.row_dimension(),
      problem.inner_dimension(), team.lanes, team.column_lanes, team.columns_each, team.unroll,
      shape[1] * shape[3] == 1, operands.b.spec.strides[2] == 1, operands.values.spec.conjugate,
      operands.b.spec.conjugate, gathering ? descent_code(*descent) : "", prolog_a.call, prolog_b.call, team.packs,
      team.packs && !made.adds && packs(operands.c.spec, team.columns_each));
  return made;
}

}  // namespace gnomon::sparse
