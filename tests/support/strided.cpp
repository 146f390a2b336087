#include "support/strided.hpp"

#include <cstring>

#include "core/format.hpp"
#include "core/geometry.hpp"
#include "support/devices.hpp"

namespace gnomon::test {
namespace {

using Bytes = std::vector<std::uint8_t>;
using enum Dtype;

template <class... Types>
void store_as_one_of(Dtype dtype, double value, std::uint8_t* to) {
  const auto store = [&](auto typed) { std::memcpy(to, &typed, sizeof typed); };
  ((dtype == dtype_of<Types>() ? store(static_cast<Types>(value)) : void()), ...);
}

void store(Dtype dtype, std::complex<double> value, std::uint8_t* to) {
  store_as_one_of<bool, std::int8_t, std::int16_t, std::int32_t, std::int64_t, std::uint8_t, std::uint16_t,
                  std::uint32_t, std::uint64_t, Float4E2M1, Float8E4M3, Float8E5M2, Half, BFloat16, float, double>(
      real_dtype(dtype), value.real(), to);
  if (is_complex(dtype)) store(real_dtype(dtype), value.imag(), to + size_of(dtype) / 2);
}

/// A value that every dtype holds exactly, or for bool converts plainly.
std::complex<double> value_at(Dtype dtype, std::int64_t offset) {
  constexpr std::array values{0.0, 1.0, 2.0, 3.0, 4.0, 6.0};
  const std::uint64_t hash = static_cast<std::uint64_t>(offset) * 0x9e3779b97f4a7c15 >> 40;
  return {values.at(hash % (dtype == boolean ? 2 : 6)), is_complex(dtype) ? values.at(hash / 6 % 6) : 0};
}

struct Block {
  Block(const Dims& shape, const Placement& placement, Device device, unsigned seed)
      : spec(spec_of(shape, placement, device)),
        first(round_up(1 - byte_range(spec).begin, max_alignment) +
              placement.shift * static_cast<std::int64_t>(size_of(real_dtype(spec.dtype)))),
        bytes(first + byte_range(spec).end + max_alignment) {
    std::minstd_rand random(seed);
    for (std::uint8_t& byte : bytes) byte = random() >> (spec.dtype == boolean ? 30 : 8);
  }

  std::uint8_t* at(std::int64_t offset) { return &bytes[first + offset * size_of(spec.dtype)]; }
  [[nodiscard]] View within(const Array& copy) const { return {copy.data<std::uint8_t>() + first, spec}; }

  Spec spec;
  std::int64_t first;
  Bytes bytes;
};

std::int64_t offset_of(const Spec& spec, std::int64_t index) {
  std::int64_t offset = 0;
  for (int axis = spec.rank() - 1; axis >= 0; --axis) {
    offset += index % spec.shape[axis] * spec.strides[axis];
    index /= spec.shape[axis];
  }
  return offset;
}

Placement random_placement(std::mt19937& random, Dtype dtype, int rank, const Dims& steps) {
  Placement placement{.dtype = dtype, .order = all_axes(rank), .shift = static_cast<int>(random() % 3)};
  std::shuffle(placement.order.begin(), placement.order.end(), random);
  const bool dense = random() % 3 == 0;
  for (int axis = 0; axis < rank; ++axis) placement.steps.push_back(dense ? 1 : steps[random() % steps.size()]);
  return placement;
}

}  // namespace

Spec spec_of(const Dims& shape, const Placement& placement, Device device) {
  Spec spec = Spec::contiguous(placement.dtype, shape, device);
  std::int64_t stride = 1;
  for (int i = spec.rank() - 1; i >= 0; --i) {
    const std::int64_t axis = placement.order.empty() ? i : placement.order[i];
    const std::int64_t step = placement.steps.empty() ? 1 : placement.steps[axis];
    spec.strides[axis] = stride * step;
    stride *= std::max<std::int64_t>(shape[axis] * std::abs(step), 1);
  }
  spec.alignment = alignment_of(placement.shift * size_of(real_dtype(spec.dtype)));
  spec.conjugate = placement.conjugate;
  return spec;
}

CopyCase random_copy(std::mt19937& random) {
  const auto any_dtype = [&] { return static_cast<Dtype>(random() % (static_cast<int>(complex128) + 1)); };
  const Dtype from = any_dtype();
  Dtype to = random() % 3 == 0 || from == float4_e2m1x2 ? from : any_dtype();
  if (to == float4_e2m1x2) to = from;
  if (is_complex(from)) to = complex_dtype(to);

  const auto rank = static_cast<int>(random() % 5);
  Dims shape;
  for (int axis = 0; axis < rank; ++axis) shape.push_back(1 + static_cast<std::int64_t>(random() % 9));
  CopyCase copy{shape, random_placement(random, from, rank, {1, 1, 1, 2, -1, -3, 0}),
                random_placement(random, to, rank, {1, 1, 1, 2, -1})};
  copy.source.conjugate = is_complex(from) && random() % 2 == 0;
  return copy;
}

void expect_right_copy(const Context& context, const CopyCase& copy, Device from, Device to) {
  Block source(copy.shape, copy.source, from, 1);
  Block destination(copy.shape, copy.destination, to, 2);
  SCOPED_TRACE(text("{} + {} to {} + {}", source.spec, copy.source.shift, destination.spec, copy.destination.shift));
  const auto context_on = [&](Device device) { return device == context.device() ? context : Context::on(device); };
  const Array written = copy_to(context_on(to), view(destination.bytes));

  const Dtype dtype = source.spec.dtype;
  for (std::int64_t index = 0, count = source.spec.size(); index < count; ++index) {
    const std::int64_t offset = offset_of(source.spec, index);
    std::uint8_t* const expected = destination.at(offset_of(destination.spec, index));
    if (dtype == destination.spec.dtype && !copy.source.conjugate) {
      std::memcpy(expected, source.at(offset), size_of(dtype));
    } else {
      const std::complex<double> value = value_at(dtype, offset);
      store(dtype, value, source.at(offset));
      store(destination.spec.dtype, copy.source.conjugate ? std::conj(value) : value, expected);
    }
  }

  const Array read = copy_to(context_on(from), view(source.bytes));
  gnomon::copy(context, source.within(read), destination.within(written));
  EXPECT_TRUE(elements_of<std::uint8_t>(context_on(to), written) == destination.bytes);
  EXPECT_TRUE(elements_of<std::uint8_t>(context_on(from), read) == source.bytes);
}

}  // namespace gnomon::test
