#include <gnomon/layout.hpp>
#include <gnomon/tensor/block_sparse.hpp>
#include <set>

#include "core/format.hpp"
#include "core/geometry.hpp"

namespace gnomon::tensor {
namespace {

constexpr const char* structure_name = "BlockStructure";
constexpr std::int64_t most_values = std::int64_t{1} << 56;

View writable(const ConstView& array) { return {const_cast<void*>(array.data()), array.spec()}; }

}  // namespace

struct BlockStructure::Parts {
  std::vector<Dims> sections;
  std::vector<Dims> blocks;
  /// Of each section along its axis.
  std::vector<Dims> starts{};
  Dims shape{};
  /// Of each block, and last of their end.
  std::vector<std::int64_t> offsets{0};
};

BlockStructure::BlockStructure(std::vector<Dims> sections, std::vector<Dims> blocks) {
  const auto parts = std::make_shared<Parts>(Parts{std::move(sections), std::move(blocks)});
  parts_ = parts;
  for (const Dims& extents : parts->sections) {
    Dims& starts = parts->starts.emplace_back();
    std::int64_t end = 0;
    for (const std::int64_t extent : extents) {
      if (extent < 0 || extent > most_values - end)
        fail<ValueError>("{}: axis {} has a section of extent {}; expected 0 to 2^56 in all", structure_name,
                         parts->shape.size(), extent);
      starts.push_back(std::exchange(end, end + extent));
    }
    parts->shape.push_back(end);
  }
  Dims counts;
  for (const Dims& extents : parts->sections) counts.push_back(std::ssize(extents));
  std::set<Dims> seen;
  for (const Dims& block : parts->blocks) {
    if (!std::ranges::equal(block, counts,
                            [](std::int64_t section, std::int64_t count) { return section >= 0 && section < count; }))
      fail<ValueError>("{}: block {} is {}, but the axes have {} sections", structure_name, seen.size(), block, counts);
    const std::int64_t values = Spec::contiguous(Dtype::uint8, block_shape(seen.size())).size();
    if (!seen.insert(block).second) fail<ValueError>("{}: the block {} is listed twice", structure_name, block);
    if (values > most_values - size()) fail<ValueError>("{}: the blocks have more than 2^56 values", structure_name);
    parts->offsets.push_back(size() + values);
  }
}

const std::vector<Dims>& BlockStructure::sections() const { return parts_->sections; }
const std::vector<Dims>& BlockStructure::blocks() const { return parts_->blocks; }
const Dims& BlockStructure::shape() const { return parts_->shape; }
std::int64_t BlockStructure::size() const { return parts_->offsets.back(); }

Dims BlockStructure::block_shape(std::size_t block) const {
  if (block >= blocks().size())
    fail<ValueError>("{}: there is no block {} among {}", structure_name, block, blocks().size());
  Dims shape;
  for (const std::int64_t section : blocks()[block]) shape.push_back(sections()[shape.size()][section]);
  return shape;
}

std::int64_t BlockStructure::offset(std::size_t block) const {
  if (block > blocks().size())
    fail<ValueError>("{}: there is no block {} among {}", structure_name, block, blocks().size());
  return parts_->offsets[block];
}

View BlockStructure::in_values(const View& values, std::size_t block) const {
  if (values.shape() != Dims{size()})
    fail<ValueError>("{}: the values have shape {}, but the blocks hold {}", structure_name, values.shape(), size());
  Spec spec = Spec::contiguous(values.dtype(), block_shape(block), values.device());
  for (std::int64_t& stride : spec.strides) stride *= values.strides()[0];
  spec.conjugate = values.spec().conjugate;
  return {values.sliced(0, offset(block), spec.size()).data(), spec};
}

void BlockStructure::check(const ConstView& values, const ConstView& dense) const {
  if (dense.shape() != shape() || values.shape() != Dims{size()}) {
    fail<ValueError>("{}: the dense tensor has shape {} and the values {}; expected {} and {}", structure_name,
                     dense.shape(), values.shape(), shape(), Dims{size()});
  }
  if (may_overlap(values, dense)) fail<ValueError>("{}: the values overlap the dense tensor", structure_name);
}

View BlockStructure::in_dense(const View& dense, std::size_t block) const {
  const Dims extents = block_shape(block);
  View part = dense;
  for (int axis = 0; axis < dense.spec().rank(); ++axis)
    part = part.sliced(axis, parts_->starts[axis][blocks()[block][axis]], extents[axis]);
  return part;
}

void BlockStructure::gather(const Context& context, const ConstView& dense, const View& values) const {
  check(values, dense);
  for (std::size_t block = 0; block < blocks().size(); ++block)
    copy(context, in_dense(writable(dense), block), in_values(values, block));
}

void BlockStructure::scatter(const Context& context, const ConstView& values, const View& dense) const {
  check(values, dense);
  const Array zero = zeros(context, dense.dtype(), {});
  copy(context, zero.broadcast(shape()), dense);
  for (std::size_t block = 0; block < blocks().size(); ++block)
    copy(context, in_values(writable(values), block), in_dense(dense, block));
}

BlockSparseTensor to_blocks(const Context& context, const BlockStructure& structure, const ConstView& dense) {
  BlockSparseTensor tensor{structure, empty(context, dense.dtype(), {structure.size()})};
  structure.gather(context, dense, tensor.values);
  return tensor;
}

Array to_dense(const Context& context, const BlockSparseTensor& tensor) {
  Array dense = empty(context, tensor.values.dtype(), tensor.structure.shape());
  tensor.structure.scatter(context, tensor.values, dense);
  return dense;
}

}  // namespace gnomon::tensor
