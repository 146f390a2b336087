// A GPU's fast path among COO, CSR and CSC, for a source that is canonical.

#include "sparse/fast_paths.hpp"
#include "sparse/kernels/majors.cuh"

namespace gnomon::sparse {
namespace {

int major_of(const Format& format) { return format.levels()[0].expression.dimension; }
bool is_listed(const Format& format) { return format.levels()[0].kind == LevelKind::compressed; }

void copy_flat(const Context& context, const ConstView& from, const ConstView& to) {
  copy(context, from, View(const_cast<void*>(to.data()), Spec::contiguous(to.dtype(), from.shape(), to.device())));
}

}  // namespace

std::optional<Tensor> reordered_on_gpu(const Context& context, const Tensor& source, const Format& format,
                                       const MakeArray& make) {
  const bool turns = major_of(format) != major_of(source.format());
  const Dtype index = source.index_dtype();
  const std::int64_t count = source.stored();
  const std::int64_t majors = source.shape()[major_of(format)];
  const std::int64_t old_majors = source.shape()[major_of(source.format())];
  if (!source.is_canonical() || count == 0 || format == source.format() || (turns && !suits_cusparse(source)) ||
      (turns && std::ranges::max(source.shape()) > 16 * count))
    return std::nullopt;
  const auto temporary = [&](Dtype dtype, std::int64_t size) { return Storage(empty(context, dtype, {size})); };
  const auto room_for = [&](bool is_result, std::int64_t size) {
    return is_result ? make(index, size) : temporary(index, size);
  };

  const Structure& given = *source.structure();
  Storage positions = is_listed(source.format()) ? room_for(!turns, old_majors + 1) : given.levels[1].segments.value();
  if (is_listed(source.format()))
    run(context, old_majors + 1, ops::CompressMajors{given.coordinates(0), count, indices_of(positions.view())});
  const Storage minors = make(index, count);
  const Storage values = make(source.dtype(), count);
  const ConstView old_minors = source.coordinates(1).value();
  if (turns) {
    const Storage before = std::exchange(positions, room_for(!is_listed(format), majors + 1));
    cusparse_transpose(context, {before.view(), old_minors, plain(context, source.values(), source.dtype()).view()},
                       {positions.view(), minors.view(), values.view()});
  } else {
    copy_flat(context, old_minors, minors.view());
    copy_flat(context, source.values(), values.view());
  }

  const auto made = std::make_shared<Structure>(format, source.shape(), index, context.device());
  made->levels = {{.storage{}, .count = majors, .longest = majors},
                  {.storage = {.coordinates = minors}, .count = count, .longest = 1}};
  if (is_listed(format)) {
    const Storage listed = make(index, count);
    run(context, count, ops::ListMajors{indices_of(positions.view()), majors, indices_of(listed.view())});
    const Storage ends = make(index, 2);
    const std::array<std::int64_t, 2> bounds{0, count};
    copy_flat(context, view(bounds), ends.view());
    made->levels[0] = {{ends, listed}, ends, count, count};
  } else {
    made->levels[1].segments = made->levels[1].storage.positions = positions;
    measure_segments(context, *made, positions.view(), 1);
  }
  made->settle();
  context.synchronize();
  return Tensor(made, values);
}

}  // namespace gnomon::sparse
