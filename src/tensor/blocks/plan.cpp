#include "core/format.hpp"
#include "tensor/blocks/pairs.hpp"
#include "tensor/steps.hpp"

namespace gnomon::tensor {
namespace {

using Structures = std::array<BlockStructure, 3>;

/// The problem of the values, each array of which has a mode of its own.
Problem state_values(const Expression& expression, const Structures& structures, const ContractionSpecs& specs) {
  if (specs.operands.size() != 2)
    fail<ValueError>("{}: there are {} operands; expected two", contraction_name, specs.operands.size());
  ContractionSpecs scalars = specs;
  const auto check = [&](const char* name, Spec& spec, const BlockStructure& structure) {
    if (spec.shape != Dims{structure.size()})
      fail<ValueError>("{}: the values of {} have shape {}, but its blocks hold {}", contraction_name, name, spec.shape,
                       structure.size());
    spec.shape = spec.strides = {};
  };
  check("a", scalars.operands[0], structures[0]);
  check("b", scalars.operands[1], structures[1]);
  if (scalars.c) check("c", *scalars.c, structures[2]);
  if (scalars.d) check("the output", *scalars.d, structures[2]);
  if (specs.d) require_writable(contraction_name, "the output", *specs.d);

  Problem problem = state_problem(contraction_name, ",->", scalars, {}, ResultLayout::row_major);
  problem.expression = to_string(expression);
  problem.indexing = {{structures[0].size(), structures[1].size(), structures[2].size()}, {{0}, {1}}, {2}};
  problem.operands = {canonical(specs.operands[0]), canonical(specs.operands[1])};
  if (specs.c) problem.c = canonical(*specs.c);
  problem.d = canonical(specs.d.value_or(Spec::contiguous(problem.d.dtype, {structures[2].size()}, problem.d.device)));
  return problem;
}

/// True for a pair that is quicker beside the others than with the whole device to itself.
bool is_small(const BlockWork& work, const BlockPair& pair, std::size_t block) {
  constexpr double most_products = 1 << 26;
  constexpr std::int64_t most_elements = 1 << 18;
  double products = 1;
  for (const std::int64_t extent : work.extents(pair)) products *= static_cast<double>(extent);
  if (products > most_products) return false;
  return std::max({work.block(0, pair[0]).spec.size(), work.block(1, pair[1]).spec.size(),
                   work.block(2, block).spec.size()}) <= most_elements &&
         (work.values[2].spec.device.is_cpu() || suits_grouped(work, pair));
}

void add_sums(ScheduleBuilder& builder, const BlockWork& work, const Meetings& meetings) {
  std::array<std::vector<BlockSum>, 2> large_and_small;
  const std::vector<Dims>& blocks = work.structures[2].blocks();
  for (std::size_t block = 0; block < blocks.size(); ++block) {
    const auto found = meetings.by_result_block.find(blocks[block]);
    if (found == meetings.by_result_block.end()) continue;
    for (const BlockPair& pair : found->second) {
      if (work.extents(pair).contains(0)) continue;
      std::vector<BlockSum>& sums = large_and_small.at(is_small(work, pair, block) ? 1 : 0);
      if (sums.empty() || sums.back().block != block) sums.push_back({block, {}});
      sums.back().pairs.push_back(pair);
    }
  }
  add_pair_plans(builder, work, large_and_small[0], false);
  if (builder.device().is_cpu()) {
    add_pair_plans(builder, work, large_and_small[1], true);
  } else {
    add_grouped(builder, work, large_and_small[1]);
  }
}

std::shared_ptr<const Schedule> plan(const Context& context, const Expression& expression, const Structures& structures,
                                     const ContractionSpecs& specs) {
  CacheKey key = key_of(contraction_name, context, expression, specs);
  for (const BlockStructure& structure : structures) {
    for (const std::vector<Dims>* list : {&structure.sections(), &structure.blocks()}) {
      key.add(list->size());
      for (const Dims& item : *list) key.add(item);
    }
  }
  return cached<Schedule>(key, [&] {
    const Meetings meetings(expression, structures[0], structures[1]);
    if (structures[2].sections() != meetings.sections) {
      fail<ValueError>("{}: the output, of shape {}, must have the sections that the operands have for {}",
                       contraction_name, structures[2].shape(), expression.spell(expression.output()));
    }
    const Problem problem = state_values(expression, structures, specs);
    ScheduleBuilder builder(contraction_name, context.device(), context.threads());
    const Terms terms = Terms::declare(builder, problem);
    if (problem.d.size() > 0) {
      add_running_sum(builder, problem, terms, [&](const Region& totals) {
        const auto values = [&](std::size_t i) { return Region{problem.operands[i], terms.inputs[i].stored.place}; };
        add_sums(builder, {expression, meetings.indexing, structures, {values(0), values(1), totals}}, meetings);
      });
    }
    const auto replan = [=, again = builder.planning_context()](std::span<const Spec> given) {
      return plan(again, expression, structures, realigned(problem, given));
    };
    return builder.finish(text("{}, on {}, {} and {} blocks", problem.in_words(), structures[0].blocks().size(),
                               structures[1].blocks().size(), structures[2].blocks().size()),
                          "blocks", "there is no other", replan);
  });
}

}  // namespace

BlockContractionPlan::BlockContractionPlan(const Context& context, const Expression& expression,
                                           const BlockStructure& a, const BlockStructure& b, const BlockStructure& d,
                                           const ContractionSpecs& specs)
    : BasicPlan(plan(context, expression, {a, b, d}, specs)) {}

void BlockContractionPlan::execute(const Context& context, const ContractionOperands& operands, const View& d,
                                   Workspace workspace) const {
  tensor::execute(schedule(), context, operands, d, {}, workspace);
}

BlockSparseTensor block_contraction(const Context& context, const Expression& expression, const BlockSparseTensor& a,
                                    const BlockSparseTensor& b) {
  const BlockStructure structure = contracted_structure(expression, a.structure, b.structure);
  const ContractionOperands operands{{a.values, b.values}};
  const BlockContractionPlan planned(context, expression, a.structure, b.structure, structure, operands.specs());
  BlockSparseTensor d{structure, empty(context, planned.output())};
  planned.execute(context, operands, d.values);
  return d;
}

}  // namespace gnomon::tensor
