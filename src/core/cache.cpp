#include "core/cache.hpp"

#include <gnomon/runtime.hpp>
#include <list>
#include <unordered_map>
#include <unordered_set>

#include "core/os.hpp"

namespace gnomon {
namespace {

constexpr std::size_t default_limit = std::size_t{512} << 20;

struct Entry {
  std::string key;
  std::shared_ptr<const void> value;
  std::size_t bytes;
};
using Entries = std::list<Entry>;

struct Cache {
  os::ForkSafeMutex mutex;
  Entries by_recency;
  std::unordered_map<std::string_view, Entries::iterator> by_key;
  std::unordered_set<std::shared_ptr<const void>> kept;
  std::size_t bytes = 0;
  std::size_t limit = default_limit;

  /// The caller destroys `evicted` after unlocking: destructors take other locks and may wait for a GPU.
  void shrink(std::size_t target_bytes, Entries& evicted) {
    while (bytes > target_bytes) {
      bytes -= by_recency.back().bytes;
      by_key.erase(by_recency.back().key);
      evicted.splice(evicted.end(), by_recency, std::prev(by_recency.end()));
    }
  }
};

// Never destroyed: at exit the libraries that its plans would call may be gone.
Cache& cache() {
  static auto* const instance = new Cache;
  return *instance;
}
[[maybe_unused]] const auto& cache_at_load = cache();

}  // namespace

void CacheKey::add(std::string_view value) {
  add(value.size());
  bytes_ += value;
}

void CacheKey::add(const Dims& dims) {
  add(std::string_view(reinterpret_cast<const char*>(dims.begin()), dims.size() * sizeof(std::int64_t)));
}

void CacheKey::add(const Spec& spec) {
  add(spec.dtype);
  add(spec.shape);
  add(spec.strides);
  add(spec.device.index());
  add(spec.alignment);
  add(spec.conjugate);
}

std::shared_ptr<const void> detail::find_cached(const CacheKey& key) {
  Cache& all = cache();
  const std::lock_guard lock(all.mutex);
  const auto found = all.by_key.find(key.bytes());
  if (found == all.by_key.end()) return nullptr;
  all.by_recency.splice(all.by_recency.begin(), all.by_recency, found->second);
  return found->second->value;
}

void detail::insert_cached(const CacheKey& key, std::shared_ptr<const void> value, std::size_t bytes) {
  Entries fresh{{key.bytes(), std::move(value), bytes + key.bytes().size()}};
  Entries evicted;
  Cache& all = cache();
  const std::lock_guard lock(all.mutex);
  if (fresh.front().bytes > all.limit || !all.by_key.emplace(fresh.front().key, fresh.begin()).second) return;
  all.bytes += fresh.front().bytes;
  all.by_recency.splice(all.by_recency.begin(), fresh);
  all.shrink(all.limit, evicted);
}

void keep_forever(std::shared_ptr<const void> value) {
  const std::lock_guard lock(cache().mutex);
  cache().kept.insert(std::move(value));
}

CacheStatus plan_cache_status() {
  const std::lock_guard lock(cache().mutex);
  return {.entries = cache().by_recency.size(), .bytes = cache().bytes, .limit = cache().limit, .folder = {}};
}

void set_plan_cache_limit(std::size_t bytes) {
  Entries evicted;
  const std::lock_guard lock(cache().mutex);
  cache().limit = bytes;
  cache().shrink(bytes, evicted);
}

void clear_plan_cache() {
  Entries evicted;
  const std::lock_guard lock(cache().mutex);
  cache().shrink(0, evicted);
}

}  // namespace gnomon
