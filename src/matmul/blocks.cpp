#include "matmul/blocks.hpp"

#include "core/format.hpp"
#include "matmul/element_step.hpp"
#include "matmul/kernels/blocks.cuh"
#include "matmul/types.hpp"

namespace gnomon::linalg {
namespace {

constexpr std::int64_t next_line = std::int64_t{1} << 32;

std::int64_t values_in_a_line(const Spec& values, bool along_rows = true) {
  return values.shape.end()[along_rows ? -1 : -2] * values_an_element(values.dtype);
}

std::string narrow_type(Dtype dtype) { return is_packed(dtype) ? "Float4Pair" : cuda::device_type(dtype); }

template <template <class> class Operation>
CpuLoop cpu_loop_for_narrow(Dtype dtype) {
  return is_packed(dtype) ? layout::elementwise_loop<Operation<kernels::Float4Pair>>
                          : cpu_loop_among<Operation, Float4E2M1, Float8E4M3, Float8E5M2>(dtype);
}

template <class Narrow>
using DequantizeToFloat = kernels::Dequantize<Narrow>;

/// For steps of `count` elements along each line.
Dims in_steps(Dims strides, std::int64_t count) {
  strides.end()[-1] *= count;
  return strides;
}

Dims member_strides(const Spec& scales) {
  Dims strides = scales.strides;
  strides.end()[-2] = strides.end()[-1] = 0;
  return strides;
}

std::int64_t tiles_in_a_row(const Spec& values) {
  return divide_up(values_in_a_line(values) / block_size(values.dtype), 4);
}

}  // namespace

Spec block_scales_spec(const char* function, const char* name, const Spec& values, bool along_rows) {
  if (!is_narrow(values.dtype))
    fail<TypeError>("{}: {} is {}; block scaling is for FP8 and FP4", function, name, values.dtype);
  const std::int64_t block = block_size(values.dtype);
  if (values.rank() < 2 || values_in_a_line(values, along_rows) % block != 0) {
    fail<ValueError>("{}: {} has shape {}; expected matrices with whole blocks of {} values along axis {}", function,
                     name, values.shape, block, along_rows ? -1 : -2);
  }
  const std::int64_t lines = values.shape.end()[along_rows ? -2 : -1];
  const std::int64_t length = values_in_a_line(values, along_rows);
  if (std::max(lines, length) >= next_line / 2)
    fail<ValueError>("{}: {} has shape {}; the limit for an extent is 2^31 - 1", function, name, values.shape);
  const Spec members{.shape = Dims(values.shape.begin(), values.shape.end() - 2)};
  return Spec::contiguous(is_fp8(values.dtype) ? Dtype::uint8 : Dtype::float8_e4m3,
                          {members.size() * round_up(lines, 128) * round_up(length / block, 4)}, values.device);
}

void require_block_scales(const char* function, const char* name, const Spec& scales, const Spec& expected) {
  if (scales.dtype != expected.dtype && scales.dtype != Dtype::uint8)
    fail<TypeError>("{}: {} is {}; expected {}", function, name, scales.dtype, expected.dtype);
  if (scales.shape != expected.shape) {
    fail<ValueError>("{}: {} has shape {}; expected {}, in tiles of 128 lines by 4 blocks", function, name,
                     scales.shape, expected.shape);
  }
}

Spec scales_by_member(const Spec& scales, const Spec& values) {
  Dims shape = values.shape;
  shape.end()[-2] = shape.end()[-1] = 1;
  shape.end()[-1] = scales.size() / std::max<std::int64_t>(Spec{.shape = shape}.size(), 1);
  Spec by_member = Spec::contiguous(scales.dtype, shape, scales.device);
  for (std::int64_t& stride : by_member.strides) stride *= scales.strides[0];
  by_member.alignment = scales.alignment;
  return by_member;
}

Region add_dequantizing(ScheduleBuilder& builder, const Region& values, const Region& scales, Dtype dtype) {
  constexpr std::int64_t step = kernels::values_a_dequantizing_step;
  const Spec& narrow = values.spec;
  Dims whole = narrow.shape;
  whole.end()[-1] = values_in_a_line(narrow);
  Dims shape = whole;
  for (int axis = 0; axis + 2 < narrow.rank(); ++axis) {
    if (narrow.strides[axis] == 0 && scales.spec.strides[axis] == 0)
      shape[axis] = std::min<std::int64_t>(shape[axis], 1);
  }
  Region wide = builder.temporary(dtype, shape, all_axes(narrow.rank()));
  shape.end()[-1] /= step;
  const bool loads_whole_steps =
      narrow.strides.back() == 1 && narrow.strides.end()[-2] % step == 0 && least_alignment(narrow) >= step;
  add_element_step(
      builder,
      {.description = text("dequantize {} to {}", narrow, wide.spec),
       .header = "blocks",
       .type = text("Dequantize<{}, {}, {}>", narrow_type(narrow.dtype), cuda::device_type(dtype), loads_whole_steps),
       .cpu_loop = cpu_loop_for_narrow<DequantizeToFloat>(narrow.dtype),
       .loops = layout::loops_over(shape, {Spec::contiguous(dtype, shape).strides,
                                           in_steps(narrow.strides, step / values_an_element(narrow.dtype)),
                                           member_strides(scales.spec), matrix_strides(narrow.rank(), next_line, 1)}),
       .destination = wide.place,
       .source = values.place,
       .data = scales.place,
       .numbers = {narrow.strides.back(), scales.spec.strides.back(), tiles_in_a_row(narrow)}});
  wide.spec = broadcast_spec(operation, "a factor", wide.spec, whole);
  return wide;
}

void add_quantizing(ScheduleBuilder& builder, const Region& source, const Region& values, const Region& scales) {
  const Spec& narrow = values.spec;
  const Region wide = builder.as_plain(source, Dtype::float32);
  const std::int64_t block = block_size(narrow.dtype);
  Dims shape = wide.spec.shape;
  shape.end()[-1] /= block;
  // Padding is zeros.
  if (scales.spec.size() != wide.spec.size() / block) builder.zero(scales);
  add_element_step(
      builder, {.description = text("quantize {} to {}", wide.spec, narrow),
                .header = "blocks",
                .type = text("Quantize<{}>", narrow_type(narrow.dtype)),
                .cpu_loop = cpu_loop_for_narrow<kernels::Quantize>(narrow.dtype),
                .loops = layout::loops_over(shape, {in_steps(narrow.strides, block / values_an_element(narrow.dtype)),
                                                    in_steps(wide.spec.strides, block), member_strides(scales.spec),
                                                    matrix_strides(narrow.rank(), next_line, 1)}),
                .destination = values.place,
                .source = wide.place,
                .data = scales.place,
                .numbers = {wide.spec.strides.back(), scales.spec.strides.back(), tiles_in_a_row(narrow),
                            narrow.strides.back()}});
}

}  // namespace gnomon::linalg
