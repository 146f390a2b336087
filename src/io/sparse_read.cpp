#include <cstring>
#include <gnomon/sparse/files.hpp>

#include "core/format.hpp"
#include "core/thread_pool.hpp"
#include "io/entry_lines.hpp"

namespace gnomon {
namespace io {
namespace {

template <class Index>
sparse::Tensor joined(const Context& context, std::vector<Entries>& parts, const Dims& shape, Dtype dtype,
                      const std::vector<std::int64_t>& starts) {
  const Array values = empty(context, dtype, {starts.back()});
  std::vector<sparse::Storage> coordinates;
  std::vector<Index*> columns;
  while (columns.size() < shape.size()) {
    const Array column = empty(context, dtype_of<Index>(), values.shape());
    columns.push_back(column.data<Index>());
    coordinates.emplace_back(column);
  }
  parallel_for(context.threads(), std::ssize(parts), 1, [&](std::int64_t begin, std::int64_t end, int) {
    for (std::int64_t i = begin; i < end; ++i) {
      const Entries part = std::move(parts[i]);
      if (part.count == 0) continue;
      std::memcpy(static_cast<std::byte*>(values.data()) + starts[i] * size_of(dtype), part.values.data(),
                  8 * part.values.size());
      auto index = part.indices.begin();
      for (std::int64_t entry = starts[i]; entry < starts[i + 1]; ++entry) {
        for (Index* column : columns) column[entry] = static_cast<Index>(*index++);
      }
    }
  });
  return sparse::Tensor::coo(context, shape, coordinates, values);
}

}  // namespace

sparse::Tensor tensor_of(const Context& context, std::vector<Entries> parts, const Dims& shape, Dtype dtype) {
  std::vector<std::int64_t> starts{0};
  for (const Entries& part : parts) starts.push_back(starts.back() + part.count);
  const bool is_narrow = std::max(std::ranges::max(shape), starts.back()) < 1LL << 31;
  const sparse::Tensor listed =
      (is_narrow ? joined<std::int32_t> : joined<std::int64_t>)(context, parts, shape, dtype, starts);
  return listed.is_canonical() ? listed : convert(context, listed, listed.format());
}

std::string lower_case(std::string_view word) {
  std::string lower(word);
  for (char& letter : lower) letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
  return lower;
}

bool names_frostt(const std::string& path) {
  const std::string name = lower_case(path);
  return name.ends_with(".tns") || name.ends_with(".tns.gz");
}

}  // namespace io

sparse::Tensor sparse::read(const std::string& path, int threads) {
  const Context context = Context::cpu(threads);
  try {
    io::TextFile file(path);
    return (io::names_frostt(path) ? io::read_frostt : io::read_matrix_market)(context, file);
  } catch (const FileError& error) {
    fail<FileError>("cannot read {}: {}", path, error.what());
  }
}

}  // namespace gnomon
