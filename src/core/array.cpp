#include <gnomon/array.hpp>

#include "core/geometry.hpp"
#include "core/memory.hpp"

namespace gnomon {

Array empty(const Context& context, const Spec& spec) {
  spec.validate();
  Spec placed = spec;
  placed.device = context.device();
  placed.conjugate = false;
  const ByteRange range = byte_range(spec);
  // Negative strides reach below the first element, which must still be aligned.
  const std::int64_t below = round_up(-range.begin, max_alignment);
  auto buffer = std::make_shared<Buffer>(context, static_cast<std::size_t>(below + range.end));
  View elements(buffer->data() + below, std::move(placed));
  return {std::move(elements), std::move(buffer)};
}

Array empty(const Context& context, Dtype dtype, const Dims& shape) {
  return empty(context, Spec::contiguous(dtype, shape));
}

}  // namespace gnomon
