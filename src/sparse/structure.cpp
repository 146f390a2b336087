#include "sparse/structure.hpp"

#include "core/format.hpp"
#include "core/geometry.hpp"
#include "sparse/kernels/check.cuh"

namespace gnomon::sparse {
namespace {

Dtype decoded_dtype(const Structure& structure, int level) {
  return index_dtype_for(structure.arrays.levels[level].extent);
}

std::size_t decoded_bytes(const Structure& structure, int level) {
  if (structure.kernel_shape.levels[level].kind != ops::Kind::delta) return 0;
  return round_up(structure.levels[level].count, 2) * size_of(decoded_dtype(structure, level));
}

void decode(const Context& context, const Structure& structure, std::byte* room, Decoded& decoded) {
  for (int level = 0; level < structure.recipe().depth(); ++level) {
    if (decoded_bytes(structure, level) == 0) continue;
    ops::LevelArrays& own = decoded.arrays.levels[level];
    own.coordinates = room;
    run(context, own.parents,
        ops::DecodeDeltas{structure.segments(level),
                          structure.coordinates(level),
                          {room, decoded.shape.levels[level].width},
                          own.lowest,
                          own.lowest + own.extent});
    room += decoded_bytes(structure, level);
  }
}

}  // namespace

Structure::Structure(const Format& of_format, const Dims& of_shape, Dtype of_indices, Device on_device)
    : format(of_format), shape(of_shape), index_dtype(of_indices), device(on_device), kernel_shape(recipe().shape) {
  const Dims extents = format.level_extents(shape);
  std::ranges::copy(shape, arrays.extents);
  for (int level = 0; level < recipe().depth(); ++level) {
    const ops::Term& term = kernel_shape.levels[level].term;
    arrays.levels[level].extent = extents[level];
    if (term.operation == ops::Operation::difference) arrays.levels[level].lowest = 1 - shape[term.operand];
    if (term.is_diagonal() || (term.operation == ops::Operation::quotient && shape[term.dimension] % term.operand != 0))
      kernel_shape.overhangs = true;
  }
}

Dtype Structure::coordinate_dtype(int level) const {
  const sparse::Level& own = format.levels()[level];
  if (own.bits == 0 || own.bits > 16) return index_dtype;
  const bool is_signed = own.kind != LevelKind::delta && own.expression.operation == Expression::Operation::difference;
  if (own.bits <= 8) return is_signed ? Dtype::int8 : Dtype::uint8;
  return is_signed ? Dtype::int16 : Dtype::uint16;
}

std::int64_t Structure::count_under(int level, std::int64_t each) const {
  if (each > 0 && parents(level) >= (1LL << 62) / each) {
    fail<ValueError>("sparse tensor: in the shape {}, level {} of {} would have more than 2^62 positions", shape, level,
                     format.name());
  }
  return parents(level) * each;
}

void Structure::replace_arrays(const std::function<Storage(const Storage&)>& replace) {
  for (Level& level : levels) {
    auto& [positions, coordinates] = level.storage;
    if (positions) positions = replace(*positions);
    if (coordinates) coordinates = replace(*coordinates);
    if (level.segments) level.segments = recipe().batch_levels == 0 ? positions : replace(*level.segments);
  }
  settle();
}

void Structure::settle() {
  kernel_shape.width = width_of(index_dtype);
  index_alignment = 16;
  for (int level = 0; level < std::ssize(levels); ++level) {
    ops::LevelArrays& own = arrays.levels[level];
    own.parents = parents(level);
    kernel_shape.levels[level].width = width_of(coordinate_dtype(level));
    if (levels[level].segments) own.positions = segments(level).data;
    if (levels[level].storage.coordinates) own.coordinates = coordinates(level).data;
    for (const void* array : {own.positions, own.coordinates})
      index_alignment = std::min(index_alignment, alignment_of(reinterpret_cast<std::uintptr_t>(array)));
  }
}

std::size_t Decoded::bytes_for(const Structure& structure) {
  std::size_t bytes = 0;
  for (int level = 0; level < structure.recipe().depth(); ++level) bytes += decoded_bytes(structure, level);
  return bytes;
}

ops::Shape Decoded::shape_for(const Structure& structure) {
  ops::Shape shape = structure.kernel_shape;
  for (int level = 0; level < shape.depth; ++level) {
    if (shape.levels[level].kind != ops::Kind::delta) continue;
    shape.levels[level].kind = ops::Kind::compressed;
    shape.levels[level].width = width_of(decoded_dtype(structure, level));
  }
  return shape;
}

Decoded::Decoded(const Context& context, const Structure& structure)
    : shape(shape_for(structure)), arrays(structure.arrays) {
  if (bytes_for(structure) == 0) return;
  memory = empty(context, Dtype::uint8, {static_cast<std::int64_t>(bytes_for(structure))});
  decode(context, structure, static_cast<std::byte*>(memory.data()), *this);
}

Decoded::Decoded(const Context& context, const Structure& structure, std::byte* room)
    : shape(shape_for(structure)), arrays(structure.arrays) {
  decode(context, structure, room, *this);
}

Storage plain(const Context& context, const Storage& array, Dtype dtype) {
  const Spec& spec = array.view().spec();
  if (spec.dtype == dtype && spec.is_contiguous() && !spec.conjugate && spec.alignment >= size_of(dtype)) return array;
  const Array copied = empty(context, dtype, spec.shape);
  copy(context, array.view(), copied);
  return copied;
}

void require_here(const Context& context, const char* operation, const char* name, const Tensor& tensor) {
  if (tensor.device() != context.device())
    fail<ValueError>("{}: {} is on {}, but the context is on {}", operation, name, tensor.device(), context.device());
}

}  // namespace gnomon::sparse
