#include "io/collector.hpp"

#include <cstring>

#include "core/thread_pool.hpp"

namespace gnomon::io {
namespace {

template <class Index>
void copy_axis(const Entries& part, std::size_t axis, std::size_t rank, Index* to) {
  for (std::int64_t i = 0; i < part.count; ++i) to[i] = static_cast<Index>(part.indices[i * rank + axis]);
}

}  // namespace

Collector::Collector(const Context& context, const Dims& bounds, Dtype dtype, std::int64_t room) : context_(context) {
  const Dtype index_dtype = std::ranges::max(bounds) < 1LL << 31 ? Dtype::int32 : Dtype::int64;
  for (std::size_t axis = 0; axis <= bounds.size(); ++axis)
    arrays_.push_back(empty(context, axis < bounds.size() ? index_dtype : dtype, {room}));
}

void Collector::append(std::span<const Entries> parts) {
  std::vector<std::int64_t> starts{count_};
  for (const Entries& part : parts) starts.push_back(starts.back() + part.count);
  for (Array& array : arrays_) {
    if (starts.back() <= array.size()) break;
    Array larger = empty(context_, array.dtype(), {2 * starts.back()});
    copy(context_, array.sliced(0, 0, count_), larger.sliced(0, 0, count_));
    array = std::move(larger);
  }
  count_ = starts.back();
  const std::size_t rank = arrays_.size() - 1;
  parallel_for(context_.threads(), std::ssize(parts), 1, [&](std::int64_t begin, std::int64_t end, int) {
    for (std::int64_t i = begin; i < end; ++i) {
      if (parts[i].count == 0) continue;
      const auto start = [&](const Array& array) {
        return static_cast<void*>(static_cast<std::byte*>(array.data()) + starts[i] * size_of(array.dtype()));
      };
      std::memcpy(start(arrays_.back()), parts[i].values.data(), sizeof(std::uint64_t) * parts[i].values.size());
      for (std::size_t axis = 0; axis < rank; ++axis) {
        void* to = start(arrays_[axis]);
        arrays_[axis].dtype() == Dtype::int32 ? copy_axis(parts[i], axis, rank, static_cast<std::int32_t*>(to))
                                              : copy_axis(parts[i], axis, rank, static_cast<std::int64_t*>(to));
      }
    }
  });
}

sparse::Tensor Collector::finish(const Dims& shape) {
  std::vector<sparse::Storage> all;
  all.reserve(arrays_.size());
  for (Array& array : arrays_) all.emplace_back(std::move(array).sliced(0, 0, count_));
  arrays_.clear();
  sparse::Tensor listed = sparse::Tensor::coo(context_, shape, {all.begin(), all.end() - 1}, all.back());
  const Dtype index_dtype = std::max(std::ranges::max(shape), count_) < 1LL << 31 ? Dtype::int32 : Dtype::int64;
  if (listed.is_canonical() && listed.index_dtype() == index_dtype) return listed;
  return convert(context_, listed, listed.format(), {.index_dtype = index_dtype});
}

}  // namespace gnomon::io
