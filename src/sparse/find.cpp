// Looks for one element, from the first level down.

#include "core/format.hpp"
#include "sparse/structure.hpp"

namespace gnomon::sparse {
namespace {

struct Search {
  const Context& context;
  const Structure& structure;
  Dims wanted;
  std::vector<std::int64_t> found{};

  void descend(int level, std::int64_t parent) {
    if (level == structure.recipe().depth()) {
      found.push_back(parent);
      return;
    }
    const Structure::Level& own = structure.levels[level];
    if (!own.storage.coordinates) {
      descend(level + 1, parent * own.longest + wanted[level] - structure.arrays.levels[level].lowest);
      return;
    }
    const auto bound = [&](std::int64_t i) {
      return own.segments ? read_index(context, own.segments->view(), i) : i * own.longest;
    };
    scan(level, own.storage.coordinates->view(), bound(parent), bound(parent + 1));
  }

  void scan(int level, const ConstView& coordinates, std::int64_t begin, std::int64_t end) {
    const bool is_delta = structure.format.levels()[level].kind == LevelKind::delta;
    if (structure.is_canonical && !is_delta) {
      begin = ops::first_where(begin, end,
                               [&](std::int64_t i) { return read_index(context, coordinates, i) >= wanted[level]; });
      end = ops::next_where(begin, end,
                            [&](std::int64_t i) { return read_index(context, coordinates, i) > wanted[level]; });
    }
    const ConstView all(coordinates.data(),
                        Spec::contiguous(coordinates.dtype(), {coordinates.size()}, coordinates.device()));
    const Array segment = gnomon::to_host(context, all.sliced(0, end > begin ? begin : 0, end - begin));
    std::int64_t coordinate = structure.arrays.levels[level].lowest - 1;
    for (std::int64_t i = begin; i < end; ++i) {
      coordinate = indices_of(segment)[i - begin] + (is_delta ? coordinate + 1 : 0);
      if (coordinate == wanted[level]) descend(level + 1, i);
    }
  }
};

/// The element that is at `position` in C order.
ConstView element_of(ConstView array, std::int64_t position) {
  for (int axis = array.spec().rank() - 1; axis >= 0; --axis) {
    const std::int64_t extent = array.shape()[axis];
    array = array.sliced(axis, position % extent, 1);
    position /= extent;
  }
  Spec spec = array.spec();
  spec.shape = spec.strides = {1};
  return {array.data(), spec};
}

}  // namespace

std::optional<Array> find(const Context& context, const Tensor& tensor, const Dims& index) {
  require_here(context, "find", "the tensor", tensor);
  if (!std::ranges::equal(index, tensor.shape(),
                          [](std::int64_t i, std::int64_t extent) { return i >= 0 && i < extent; }))
    fail<ValueError>("find: the index {} is not within the shape {}", index, tensor.shape());
  Search search{context, *tensor.structure(), tensor.format().to_levels(index)};
  search.descend(0, 0);
  if (search.found.empty()) return std::nullopt;
  const Array terms = empty(Context::cpu(), tensor.dtype(), {std::ssize(search.found)});
  for (std::int64_t i = 0; i < terms.size(); ++i)
    copy(context, element_of(tensor.values(), search.found[i]), terms.sliced(0, i, 1));
  Array sum = empty(Context::cpu(), tensor.dtype(), {});
  values_of(sum).sum(0, values_of(terms), terms.size(), [](Long term) { return term; });
  return sum;
}

}  // namespace gnomon::sparse
