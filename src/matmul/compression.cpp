#include "matmul/compression.hpp"

#include "core/format.hpp"
#include "matmul/element_step.hpp"
#include "matmul/kernels/two_four.cuh"
#include "matmul/providers.hpp"
#include "matmul/types.hpp"

namespace gnomon::linalg {
namespace {

template <template <class> class Operation>
CpuLoop cpu_loop_for_two_four(Dtype dtype) {
  return cpu_loop_among<Operation, std::int8_t, Float8E4M3, Float8E5M2, Half, BFloat16, float, double>(dtype);
}

/// The strides of groups or of tiles.
Dims in_groups(Dims strides, std::int64_t lines = 1) {
  strides.end()[-2] *= lines;
  strides.end()[-1] *= 4;
  return strides;
}

/// Over the groups, or with `lines` of 4 the tiles, of two regions of one shape.
template <template <class> class Operation>
ElementStep step_over(const char* description, const char* type, const Region& source, const Region& destination,
                      std::int64_t lines = 1) {
  const Spec& from = source.spec;
  const Spec& to = destination.spec;
  Dims shape = from.shape;
  shape.end()[-2] /= lines;
  shape.end()[-1] /= 4;
  return {.description = text("{}: {}", description, from),
          .header = "two_four",
          .type = text("{}<{}>", type, cuda::device_type(from.dtype)),
          .cpu_loop = cpu_loop_for_two_four<Operation>(from.dtype),
          .loops = layout::loops_over(shape, {in_groups(to.strides, lines), in_groups(from.strides, lines)}),
          .destination = destination.place,
          .source = source.place,
          .numbers = {from.strides.back(), to.strides.back(), from.strides.end()[-2], to.strides.end()[-2]}};
}

std::int64_t group_count(const Compression& compression) { return compression.lines * compression.length / 4; }

Place positions_in(Place storage, const Compression& compression) {
  storage.offset += 2 * group_count(compression) * static_cast<std::int64_t>(size_of(compression.dtype));
  return storage;
}

}  // namespace

bool require_groups(const char* function, const char* name, const Spec& matrices, int axis) {
  const bool along_rows = is_along_rows(function, name, matrices, axis);
  if (cpu_loop_for_two_four<kernels::PruneStrip>(matrices.dtype) == nullptr) {
    fail<TypeError>("{}: {} is {}; expected int8, FP8, float16, bfloat16, float32 or float64", function, name,
                    matrices.dtype);
  }
  if (matrices.shape.end()[along_rows ? -1 : -2] % 4 != 0)
    fail<ValueError>("{}: {} has shape {}; axis {} must hold whole groups of 4", function, name, matrices.shape, axis);
  return along_rows;
}

Compression compression_for(const Spec& matrix, bool along_rows, bool portable) {
  Compression compression{matrix.dtype, matrix.shape[along_rows ? 0 : 1], matrix.shape[along_rows ? 1 : 0], along_rows};
  // cuSPARSELt has float32 only as TF32 at 1:2, and takes sums of int8 through float32.
  if (portable || matrix.device.is_cpu() || size_of(matrix.dtype) > 2 || !is_floating(matrix.dtype)) return compression;
  const int architecture = gpu_properties(matrix.device.index()).architecture;
  const std::int64_t granule = is_fp8(matrix.dtype) ? 32 : 16;
  const auto suits = [&](std::int64_t extent) { return extent > 0 && extent % granule == 0 && extent < (1 << 21); };
  if (architecture >= (is_fp8(matrix.dtype) ? 90 : 80) && suits(compression.lines) && suits(compression.length))
    compression.architecture = architecture;
  return compression;
}

std::size_t storage_bytes(Device device, const Compression& compression) {
  if (compression.architecture == 0)
    return static_cast<std::size_t>(positions_in({}, compression).offset + group_count(compression));
  const cuda::SetupScope scope(device);
  return cusparselt_sizes(device, compression).storage;
}

void require_storage(const char* function, const char* name, const StructuredSpec& compressed) {
  const auto& [storage, structure] = compressed;
  const Compression& held = structure.compression;
  if (structure.kind != Structure::Kind::two_four) fail<ValueError>("{}: {} is not a 2:4 matrix", function, name);
  require_groups(function, name, dense_spec(compressed), held.along_rows ? -1 : -2);
  if (held.architecture != 0 &&
      (storage.device.is_cpu() || gpu_properties(storage.device.index()).architecture != held.architecture)) {
    fail<ValueError>(
        "{}: {} was compressed by cuSPARSELt for another device than {}; compress it there, or as portable", function,
        name, storage.device);
  }
  const Dims shape{static_cast<std::int64_t>(storage_bytes(storage.device, held))};
  if (storage.dtype != Dtype::uint8 || storage.shape != shape || !storage.is_contiguous() ||
      (storage.size() > 0 && storage.alignment < planned_alignment)) {
    fail<ValueError>("{}: the storage of {} is {}; expected contiguous uint8 {}, aligned to {} bytes", function, name,
                     storage, shape, planned_alignment);
  }
}

Spec dense_spec(const StructuredSpec& compressed) {
  const Compression& held = compressed.structure.compression;
  const Spec lines = canonical(Spec::contiguous(held.dtype, {held.lines, held.length}, compressed.array.device));
  return held.along_rows ? lines : lines.permuted({1, 0});
}

void add_pruning(ScheduleBuilder& builder, const Region& source, const Region& destination, Pruning pruning) {
  add_element_step(builder, pruning == Pruning::strip
                                ? step_over<kernels::PruneStrip>("prune by strips", "PruneStrip", source, destination)
                                : step_over<kernels::PruneTile>("prune by tiles", "PruneTile", source, destination, 4));
}

void add_search_for_dense_groups(ScheduleBuilder& builder, const Region& matrices, const Region& found) {
  builder.zero(found);
  add_element_step(builder, step_over<kernels::FindDenseGroup>("look for a dense group", "FindDenseGroup", matrices,
                                                               {matrices.spec, found.place}));
}

void add_compression(ScheduleBuilder& builder, const Region& matrix, const Compression& compression, Place storage) {
  if (compression.architecture == 0) {
    ElementStep step = step_over<kernels::CompressGroup>("compress", "CompressGroup", matrix, {matrix.spec, storage});
    const std::int64_t groups = compression.length / 4;
    step.loops = layout::loops_over({compression.lines, groups}, {{groups, 1}, in_groups(matrix.spec.strides)});
    step.data = positions_in(storage, compression);
    add_element_step(builder, step);
    return;
  }
  const bool suits = matrix.spec.is_contiguous() && matrix.spec.alignment >= planned_alignment;
  const Region dense = suits ? matrix : repacked(builder, matrix, compression.dtype, true);
  const Place scratch = builder.workspace().reserve(cusparselt_sizes(builder.device(), compression).scratch);
  builder.add({.description = text("cuSPARSELt: compress {}", dense.spec),
               .run = [compression, from = dense.place, storage, scratch](const Frame& frame) {
                 cusparselt_compress(*frame.context, compression, frame[from], frame[storage], frame[scratch]);
               }});
}

Region add_portable_expansion(ScheduleBuilder& builder, const Compression& compression, Place storage) {
  Region dense = builder.temporary(compression.dtype, {compression.lines, compression.length}, {0, 1});
  ElementStep step =
      step_over<kernels::ExpandGroup>("expand the 2:4 matrix", "ExpandGroup", {dense.spec, storage}, dense);
  step.loops = {{group_count(compression), {4, 1}}};
  step.data = positions_in(storage, compression);
  add_element_step(builder, step);
  return dense;
}

}  // namespace gnomon::linalg
