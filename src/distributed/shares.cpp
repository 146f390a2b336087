#include "distributed/shares.hpp"

#include <gnomon/layout.hpp>
#include <gnomon/tensor/elementwise.hpp>

#include "core/format.hpp"
#include "core/geometry.hpp"

namespace gnomon::distributed {

Dims shape_of(std::span<const Indices> indices) {
  Dims shape;
  for (const Indices& along : indices) shape.push_back(along.count());
  return shape;
}

bool is_whole(const Distribution& distribution, std::size_t axis) {
  for (int rank = 0; rank < distribution.ranks(); ++rank) {
    const Dims held = distribution.local_shape(rank);
    if (!held.contains(0) && held[axis] != distribution.shape()[axis]) return false;
  }
  return true;
}

std::string checked_share(const Communicator& ranks, std::string_view name, const Distributed<Spec>& share) {
  const auto& [spec, distribution] = share;
  spec.validate();
  if (distribution.ranks() != ranks.size())
    fail<ValueError>("{} is distributed over {} ranks, but there are {}", name, distribution.ranks(), ranks.size());
  if (const Dims expected = distribution.local_shape(ranks.rank()); spec.shape != expected)
    fail<ValueError>("{} has shape {}, but this rank's share of {} is {}", name, spec.shape, distribution.shape(),
                     expected);
  if (spec.device != ranks.device())
    fail<ValueError>("{} is on {}, but the communicator is for {}", name, spec.device, ranks.device());
  return text("{} is {} {}; ", name, spec.dtype, to_string(distribution));
}

void require_context(const Communicator& ranks, const Context& context) {
  if (context.device() != ranks.device())
    fail<ValueError>("the context is for {}, but the communicator is for {}", context.device(), ranks.device());
}

void require_planned(std::string_view name, const Spec& given, const Spec& planned) {
  if (given.dtype != planned.dtype || given.device != planned.device || given.conjugate != planned.conjugate ||
      given.shape != planned.shape || (given.size() > 0 && !same_layout(given, planned))) {
    fail<ValueError>("{} is {}, but the plan is for {}", name, given, planned);
  }
}

Spec dense_share(const Communicator& ranks, const Distribution& distribution, Dtype dtype, const Spec& like) {
  // Axes of one element or none say nothing of the order.
  const Dims shape = distribution.local_shape(ranks.rank());
  if (like.size() == 0 || like.is_contiguous()) return Spec::contiguous(dtype, shape, ranks.device());
  return Spec::ordered(dtype, shape, like.axis_order(), ranks.device());
}

Array allocate(const Context& context, const Communicator& ranks, std::string_view operation, const Spec& spec) {
  Array array;
  ranks.agree(operation, [&] {
    array = gnomon::empty(context, spec);
    return std::string();
  });
  return array;
}

View clone_into(const Context& context, const ConstView& view, void* room) {
  const ByteRange range = byte_range(view.spec());
  const Spec bytes = Spec::contiguous(Dtype::uint8, {range.end - range.begin}, view.device());
  copy(context, {static_cast<const std::byte*>(view.data()) + range.begin, bytes}, {room, bytes});
  return {static_cast<std::byte*>(room) - range.begin, view.spec()};
}

Array clone(const Context& context, const ConstView& view) {
  const auto size = static_cast<std::int64_t>(byte_range(view.spec()).size());
  const auto room = std::make_shared<Array>(gnomon::empty(context, Dtype::uint8, {size}));
  return {clone_into(context, view, room->data()), room};
}

void add_shares(const Context& context, std::complex<double> alpha, const ConstView& a, std::complex<double> beta,
                const View& c) {
  const tensor::ContractionOperands operands{.operands = {a}, .alpha = alpha, .c = c, .beta = beta};
  tensor::ContractionSpecs specs = operands.specs();
  specs.d = c.spec();
  tensor::ElementwisePlan(context, "...->...", specs, {.result_dtype = c.dtype()}).execute(context, operands, c);
}

}  // namespace gnomon::distributed
