#include "cuda/handle_pool.hpp"

#include "cuda/device.hpp"
#include "cuda/driver.hpp"

namespace gnomon::cuda {
namespace {

// With this many idle for other streams, waiting for the GPU is better than taking more of its memory.
constexpr std::ptrdiff_t most_idle = 16;

}  // namespace

HandlePool::Lease::Lease(HandlePool& pool, const Context& context) : pool_(pool) {
  const Device device = context.device();
  const std::pair use{context.stream(),
                      context.stream() == CU_STREAM_PER_THREAD ? std::this_thread::get_id() : std::thread::id()};
  std::unique_lock lock(pool.mutex_);
  auto found = std::ranges::find_if(
      pool.idle_, [&](const Entry& idle) { return idle.device == device && idle.last_use.value_or(use) == use; });
  const bool waits = found == pool.idle_.end() && std::ranges::count(pool.idle_, device, &Entry::device) >= most_idle &&
                     !is_capturing(context);
  if (waits) found = std::ranges::find(pool.idle_, device, &Entry::device);
  if (found != pool.idle_.end()) lent_.splice(lent_.end(), pool.idle_, found);
  lock.unlock();
  if (lent_.empty()) create(device);
  if (waits) check(driver().cuCtxSynchronize(), "cuCtxSynchronize");
  if (pool.owns_memory_) lent_.front().last_use = use;
}

HandlePool::Lease::Lease(HandlePool& pool, Device device) : pool_(pool) {
  std::unique_lock lock(pool.mutex_);
  const auto found = std::ranges::find(pool.idle_, device, &Entry::device);
  if (found != pool.idle_.end()) lent_.splice(lent_.end(), pool.idle_, found);
  lock.unlock();
  if (lent_.empty()) create(device);
}

HandlePool::Lease::~Lease() {
  const std::lock_guard lock(pool_.mutex_);
  pool_.idle_.splice(pool_.idle_.begin(), lent_);
}

void HandlePool::Lease::create(Device device) {
  const SetupScope scope(device);
  lent_.push_back({pool_.create_(), device});
}

}  // namespace gnomon::cuda
