#include <gnomon/linalg/two_four.hpp>

#include "core/format.hpp"
#include "matmul/compression.hpp"
#include "matmul/two_four_product.hpp"
#include "plan/one_call.hpp"

namespace gnomon::linalg {
namespace {

void require_like(const char* function, const char* name, const Spec& given, const Spec& expected) {
  if (given.shape != expected.shape)
    fail<ValueError>("{}: {} has shape {}; expected {}", function, name, given.shape, expected.shape);
  if (given.dtype != expected.dtype)
    fail<TypeError>("{}: {} is {}; expected {}", function, name, given.dtype, expected.dtype);
}

CacheKey key_for(const char* function, const Compression& held) {
  return CacheKey(function, held.dtype, held.along_rows, held.architecture);
}

}  // namespace

void prune_two_four(const Context& context, const ConstView& matrices, const View& out, Pruning pruning, int axis) {
  constexpr const char* function = "prune_two_four";
  const bool along_rows = require_groups(function, "the matrix", matrices.spec(), axis);
  if (pruning == Pruning::tile) require_groups(function, "the matrix", matrices.spec(), along_rows ? -2 : -1);
  require_like(function, "out", out.spec(), matrices.spec());
  run_in_one_call(context, function, CacheKey(function, pruning, along_rows), {{"the matrix", matrices}},
                  {{"out", out}}, [&](ScheduleBuilder& builder, std::span<const Region> regions) {
                    builder.allow_as_output(regions[0]);
                    add_pruning(builder, lines_as_rows(regions[0], along_rows), lines_as_rows(regions[1], along_rows),
                                pruning);
                  });
}

Array prune_two_four(const Context& context, const ConstView& matrices, Pruning pruning, int axis) {
  Array out = empty(context, dense_like(matrices.spec(), matrices.dtype(), context.device()));
  prune_two_four(context, matrices, out, pruning, axis);
  return out;
}

bool is_two_four(const Context& context, const ConstView& matrices, int axis) {
  constexpr const char* function = "is_two_four";
  const bool along_rows = require_groups(function, "the matrix", matrices.spec(), axis);
  const Array found = empty(context, Dtype::uint8, {});
  run_in_one_call(context, function, CacheKey(function, along_rows), {{"the matrix", matrices}},
                  {{"the answer", found}}, [&](ScheduleBuilder& builder, std::span<const Region> regions) {
                    add_search_for_dense_groups(builder, lines_as_rows(regions[0], along_rows), regions[1]);
                  });
  std::uint8_t answer = 0;
  copy(context, found, view(&answer, {}));
  return answer == 0;
}

StructuredSpec two_four_spec(const Context& context, const Spec& matrix, int axis, bool portable) {
  constexpr const char* function = "compress_two_four";
  require_on(context.device(), function, "the matrix", matrix);
  if (matrix.rank() != 2) fail<ValueError>("{}: the matrix has shape {}; expected two axes", function, matrix.shape);
  const Compression compression =
      compression_for(matrix, require_groups(function, "the matrix", matrix, axis), portable);
  const auto bytes = static_cast<std::int64_t>(storage_bytes(context.device(), compression));
  return {Spec::contiguous(Dtype::uint8, {bytes}, context.device()),
          {.kind = Structure::Kind::two_four, .compression = compression}};
}

void compress_two_four(const Context& context, const ConstView& matrix, const Structure& structure,
                       const View& storage) {
  constexpr const char* function = "compress_two_four";
  const Compression& held = structure.compression;
  require_storage(function, "the matrix", {storage.spec(), structure});
  require_like(function, "the matrix", matrix.spec(), dense_spec({storage.spec(), structure}));
  if (!is_two_four(context, matrix, held.along_rows ? -1 : -2)) {
    fail<ValueError>("{}: the matrix has a group of 4 along axis {} with more than 2 nonzeros; prune it first",
                     function, held.along_rows ? -1 : -2);
  }
  run_in_one_call(context, function, key_for(function, held), {{"the matrix", matrix}}, {{"the storage", storage}},
                  [&](ScheduleBuilder& builder, std::span<const Region> regions) {
                    add_compression(builder, lines_as_rows(regions[0], held.along_rows), held, regions[1].place);
                  });
}

void expand_two_four(const Context& context, const StructuredView& compressed, const View& out) {
  constexpr const char* function = "expand_two_four";
  const Compression& held = compressed.structure.compression;
  require_storage(function, "the matrix", compressed.spec());
  require_like(function, "out", out.spec(), dense_spec(compressed.spec()));
  const Execution plain;
  run_in_one_call(
      context, function, key_for(function, held), {{"the storage", compressed.array}}, {{"out", out}},
      [&](ScheduleBuilder& builder, std::span<const Region> regions) {
        builder.copy("copy", add_expansion(builder, held, regions[0].place),
                     lines_as_rows(regions[1], held.along_rows));
      },
      &plain);
}

TwoFourMatrix::TwoFourMatrix(const Context& context, const ConstView& matrix, int axis, bool portable) {
  const StructuredSpec spec = two_four_spec(context, matrix.spec(), axis, portable);
  storage_ = empty(context, spec.array);
  structure_ = spec.structure;
  compress_two_four(context, matrix, structure_, storage_);
}

TwoFourMatrix TwoFourMatrix::transposed() const {
  TwoFourMatrix other = *this;
  other.structure_.compression.along_rows = !structure_.compression.along_rows;
  return other;
}

Array TwoFourMatrix::dense(const Context& context) const {
  Array out = empty(context, dense_spec(spec()));
  expand_two_four(context, *this, out);
  return out;
}

}  // namespace gnomon::linalg
