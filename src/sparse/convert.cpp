#include "core/format.hpp"
#include "sparse/entries.hpp"
#include "sparse/fast_paths.hpp"

namespace gnomon::sparse {

namespace {

bool has_fast_paths(const Format& format) {
  return std::ranges::any_of(std::array{"COO", "CSR", "CSC"},
                             [&](const char* name) { return format == formats::named(name); });
}

}  // namespace

Tensor convert(const Context& context, const Tensor& source, const Format& format, const ConvertOptions& options) {
  return convert_into(context, source, format, options,
                      [&](Dtype dtype, std::int64_t count) { return empty(context, dtype, {count}); });
}

Tensor convert_into(const Context& context, const Tensor& source, const Format& format, const ConvertOptions& options,
                    const MakeArray& make) {
  require_here(context, "convert", "the tensor", source);
  if (format.rank() != source.format().rank())
    fail<ValueError>("convert: the tensor has shape {}, but {} has {} dimensions", source.shape(), format.name(),
                     format.rank());
  const Dtype index_dtype = options.index_dtype.value_or(source.index_dtype());
  if (index_dtype != Dtype::int32 && index_dtype != Dtype::int64)
    fail<TypeError>("convert: the index dtype is {}; expected int32 or int64", index_dtype);
  const Dtype dtype = options.dtype.value_or(source.dtype());
  if (is_complex(source.dtype()) && !is_complex(dtype))
    fail<TypeError>("convert: the tensor is {}, whose imaginary parts {} would lose", source.dtype(), dtype);

  std::optional<Tensor> sorted;
  if (index_dtype == source.index_dtype() && dtype == source.dtype() && has_fast_paths(source.format()) &&
      has_fast_paths(format))
    sorted = context.device().is_cpu() ? reordered_on_cpu(context, source, format)
                                       : reordered_on_gpu(context, source, format, make);
  if (sorted && sorted->is_canonical()) return std::move(*sorted);

  const Tensor& given = sorted ? *sorted : source;
  const Structure target(format, source.shape(), index_dtype, context.device());
  const Entries entries = entries_of(context, given, target);
  // Repeats add up in the wider of the two types.
  const bool narrows = is_floating(source.dtype()) &&
                       (size_of(real_dtype(dtype)) < size_of(real_dtype(source.dtype())) || !is_floating(dtype));
  const Storage values = plain(context, given.values(), narrows ? source.dtype() : dtype);
  Tensor result = assemble(context, entries, target, values.view(), !options.index_dtype).value();
  if (narrows) result = result.with_values(gnomon::convert(context, result.values(), dtype));
  context.synchronize();
  return result;
}

Array to_dense(const Context& context, const Tensor& source) {
  const auto dense = std::make_shared<Tensor>(convert(context, source, formats::dense(source.format().rank())));
  return {{dense->mutable_values().data(), Spec::contiguous(source.dtype(), source.shape(), context.device())}, dense};
}

}  // namespace gnomon::sparse
