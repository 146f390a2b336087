#include <gnomon/gemm_operands.hpp>
#include <gnomon/runtime.hpp>

#include "core/format.hpp"
#include "cuda/tensor_map.hpp"

namespace gnomon::device::detail {
namespace {

// Leaves room for a last tile to reach past the edge in 32 bits.
constexpr std::int64_t largest_extent = (std::int64_t{1} << 31) - (1 << 20);

/// The operand, checked, with the axes (member, line, place in the line).
ConstView as_lines(const char* name, const ConstView& operand, Dtype dtype, Order order) {
  const Spec& spec = operand.spec();
  if (spec.dtype != dtype)
    fail<TypeError>("gemm_operands: {} is {}, but the product takes {}", name, spec.dtype, dtype);
  if (spec.rank() != 2 && spec.rank() != 3)
    fail<ValueError>("gemm_operands: {} has shape {}; expected a matrix or a batch of them", name, spec.shape);
  if (std::ranges::max(spec.shape) > largest_extent)
    fail<ValueError>("gemm_operands: {} has shape {}, but an extent is at most {}", name, spec.shape, largest_extent);
  if (spec.conjugate) fail<ValueError>("gemm_operands: {} is a conjugated view; copy it first", name);
  const ConstView batch = spec.rank() == 3 ? operand : operand.broadcast({1, spec.shape[0], spec.shape[1]});
  const bool by_rows = order == Order::row_major;
  ConstView lines = by_rows ? batch : batch.permuted({0, 2, 1});
  if (lines.size() > 0 && lines.shape()[2] > 1 && lines.strides()[2] != 1) {
    fail<ValueError>("gemm_operands: {} has strides {}, but the product takes it {}-major", name, spec.strides,
                     by_rows ? "row" : "column");
  }
  return lines;
}

void check_for_bulk_copies(const char* name, const ConstView& lines) {
  const auto bytes = static_cast<std::int64_t>(size_of(lines.dtype()));
  const auto suits = [&](std::size_t axis, std::int64_t least) {
    const std::int64_t stride = lines.strides()[axis] * bytes;
    return lines.shape()[axis] == 1 || (stride >= least && stride % 16 == 0);
  };
  if (lines.spec().alignment % 16 != 0 || !suits(0, 0) || !suits(1, 16)) {
    fail<ValueError>(
        "gemm_operands: {} is aligned to {} bytes, with {} from line to line and {} from member to member, but this "
        "product's bulk copies need positive multiples of 16; pad its lines",
        name, lines.spec().alignment, lines.strides()[1] * bytes, lines.strides()[0] * bytes);
  }
}

GemmSource source_of(const ConstView& lines, Order order) {
  const auto extent = [&](std::size_t axis) { return static_cast<int>(lines.shape()[axis]); };
  return {.map = {},
          .data = lines.data(),
          .leading = lines.strides()[1],
          .member_stride = extent(0) > 1 ? lines.strides()[0] : 0,
          .rows = extent(order == Order::row_major ? 1 : 2),
          .columns = extent(order == Order::row_major ? 2 : 1),
          .members = extent(0),
          .form = form_of(static_cast<int>(size_of(lines.dtype())), order)};
}

void add_map(GemmSource& source, const ConstView& lines) {
  cuda::encode_tensor_map(source.map, source.member_stride == 0 ? lines.sliced(0, 0, 1) : lines, box_lines);
}

}  // namespace

GemmSources describe_operands(const ConstView& a, const ConstView& b, const GemmForm& form) {
  const ConstView left = as_lines("a", a, form.dtype_a, form.order_a);
  const ConstView right = as_lines("b", b, form.dtype_b, form.order_b);
  GemmSources sources{source_of(left, form.order_a), source_of(right, form.order_b)};
  if (sources.a.columns != sources.b.rows) {
    fail<ValueError>("gemm_operands: a is {}x{} and b is {}x{}; a's columns must equal b's rows", sources.a.rows,
                     sources.a.columns, sources.b.rows, sources.b.columns);
  }
  const bool is_empty = a.size() == 0 || b.size() == 0;
  if (is_empty) sources.a.columns = sources.b.rows = 0;
  // On every GPU, so that a program which runs on one runs on all.
  const bool needs_maps = form.suits_hopper && !is_empty;
  if (needs_maps) {
    check_for_bulk_copies("a", left);
    check_for_bulk_copies("b", right);
  }
  if (!a.device().is_cuda() || a.device() != b.device())
    fail<ValueError>("gemm_operands: a is on {} and b is on {}; expected both on one GPU", a.device(), b.device());
  if (needs_maps && gpu_properties(a.device().index()).architecture == 90) {
    add_map(sources.a, left);
    add_map(sources.b, right);
  }
  return sources;
}

}  // namespace gnomon::device::detail
