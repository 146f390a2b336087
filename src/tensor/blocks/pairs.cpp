#include "tensor/blocks/pairs.hpp"

#include "blas/cblas_library.hpp"
#include "core/format.hpp"

namespace gnomon::tensor {
namespace {

/// Notes a block's section of each of its modes. Returns false for a block that is off a diagonal.
bool assign(Dims& sections, const Dims& modes, const Dims& block) {
  for (std::size_t axis = 0; axis < modes.size(); ++axis) sections[modes[axis]] = block[axis];
  return std::ranges::equal(modes, block, {}, [&](std::int64_t mode) { return sections[mode]; });
}

Dims picked(const Dims& values, const Dims& positions) {
  Dims some;
  for (const std::int64_t position : positions) some.push_back(values[position]);
  return some;
}

}  // namespace

Meetings::Meetings(const Expression& expression, const BlockStructure& a, const BlockStructure& b)
    : indexing(index_operands(contraction_name, expression, std::array{a.shape(), b.shape()})) {
  std::map<std::int64_t, const Dims*> of_mode;
  for (std::size_t operand = 0; const BlockStructure* tensor : {&a, &b}) {
    const Dims& labels = expression.inputs()[operand];
    if (labels.contains(ellipsis))
      fail<ValueError>("{}: operand {} has an ellipsis; name each axis", contraction_name, operand);
    for (std::size_t axis = 0; axis < labels.size(); ++axis) {
      const Dims& own = tensor->sections()[axis];
      if (const Dims& first = *of_mode.try_emplace(indexing.inputs[operand][axis], &own).first->second; first != own) {
        fail<ValueError>("{}: the index {} has the sections {} in operand {}, but {} in operand {}", contraction_name,
                         expression.spell(labels[axis]), first, expression.inputs()[0].contains(labels[axis]) ? 0 : 1,
                         own, operand);
      }
    }
    ++operand;
  }
  for (const std::int64_t mode : indexing.output) sections.push_back(*of_mode.at(mode));

  Dims shared;
  for (const std::int64_t mode : indexing.inputs[0]) {
    if (indexing.inputs[1].contains(mode)) shared.push_back(mode);
  }
  Dims chosen = indexing.extents;
  std::map<Dims, std::vector<std::size_t>> partners;
  for (std::size_t block = 0; block < b.blocks().size(); ++block) {
    if (assign(chosen, indexing.inputs[1], b.blocks()[block])) partners[picked(chosen, shared)].push_back(block);
  }
  for (std::size_t block = 0; block < a.blocks().size(); ++block) {
    if (!assign(chosen, indexing.inputs[0], a.blocks()[block])) continue;
    for (const std::size_t partner : partners[picked(chosen, shared)]) {
      assign(chosen, indexing.inputs[1], b.blocks()[partner]);
      by_result_block[picked(chosen, indexing.output)].push_back({block, partner});
    }
  }
}

BlockStructure contracted_structure(const Expression& expression, const BlockStructure& a, const BlockStructure& b) {
  const Meetings meetings(expression, a, b);
  std::vector<Dims> blocks;
  for (const auto& [block, pairs] : meetings.by_result_block) blocks.push_back(block);
  return {meetings.sections, std::move(blocks)};
}

Region BlockWork::block(std::size_t tensor, std::size_t number) const {
  const Spec dense = Spec::contiguous(Dtype::uint8, structures.at(tensor).block_shape(number));
  Region part = values.at(tensor).sliced(0, structures.at(tensor).offset(number), dense.size());
  const std::int64_t step = part.spec.strides[0];
  part.spec.shape = dense.shape;
  part.spec.strides = dense.strides;
  for (std::int64_t& stride : part.spec.strides) stride *= step;
  return part;
}

Dims BlockWork::extents(const BlockPair& pair) const {
  Dims all = indexing.extents;
  for (std::size_t tensor = 0; tensor < 2; ++tensor)
    assign(all, indexing.inputs[tensor], structures.at(tensor).block_shape(pair.at(tensor)));
  return all;
}

void add_pair_plans(ScheduleBuilder& builder, const BlockWork& work, const std::vector<BlockSum>& sums,
                    bool side_by_side) {
  if (sums.empty()) return;
  struct Kind {
    std::array<Spec, 3> specs;
    ContractionPlan plan;
  };
  struct Call {
    const Kind* kind;
    std::array<Place, 3> places;
  };
  const int threads = side_by_side ? builder.threads() : 1;
  const Context context = side_by_side ? Context::cpu(1) : builder.planning_context();
  const auto kinds = std::make_shared<std::map<std::string, Kind>>();
  std::vector<std::vector<Call>> calls;
  std::size_t count = 0;
  std::size_t bytes = 0;
  for (const BlockSum& sum : sums) {
    calls.emplace_back();
    const Region d = work.block(2, sum.block);
    for (const BlockPair& pair : sum.pairs) {
      const Region a = work.block(0, pair[0]);
      const Region b = work.block(1, pair[1]);
      const std::string key = CacheKey("", a.spec, b.spec, d.spec).bytes();
      if (!kinds->contains(key))
        kinds->emplace(key,
                       Kind{{a.spec, b.spec, d.spec}, {context, work.expression, {{a.spec, b.spec}, d.spec, d.spec}}});
      calls.back().push_back({&kinds->at(key), {a.place, b.place, d.place}});
      bytes = std::max(bytes, kinds->at(key).plan.workspace_bytes());
      ++count;
    }
  }
  const Place scratch = builder.workspace().reserve(bytes * threads);
  builder.add({.description = text("{} pairs of blocks, of {} shapes, {}", count, kinds->size(),
                                   side_by_side ? "side by side" : "in turn"),
               .run =
                   [kinds, calls = std::move(calls), threads, side_by_side, scratch, bytes](const Frame& frame) {
                     const Context own = side_by_side ? Context::cpu(1) : *frame.context;
                     std::optional<linalg::cblas::ThreadLimit> limit;
                     if (side_by_side) limit.emplace(1);
                     const auto body = [&](std::int64_t begin, std::int64_t end, int worker) {
                       ContractionOperands operands{
                           {{}, {}}, static_cast<const Coefficients*>(frame.extra)->alpha, {}, 1.0};
                       for (const std::vector<Call>& sum : std::span(calls).subspan(begin, end - begin)) {
                         for (const auto& [kind, places] : sum) {
                           for (std::size_t i = 0; i < 2; ++i)
                             operands.operands[i] = {frame[places.at(i)], kind->specs.at(i)};
                           const View d(frame[places[2]], kind->specs[2]);
                           operands.c = d;
                           kind->plan.execute(own, operands, d, {frame[scratch] + worker * bytes, bytes});
                         }
                       }
                     };
                     parallel_for(std::min(threads, std::max(frame.context->threads(), 1)), std::ssize(calls), 1,
                                  std::cref(body));
                   },
               .footprint = count * sizeof(Call) + (kinds->size() << 13)});
}

}  // namespace gnomon::tensor
