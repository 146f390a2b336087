#pragma once

#include <exception>
#include <map>
#include <mutex>

#include "call.hpp"
#include "core/log.hpp"
#include "cuda/device.hpp"

namespace gnomon::python {

/// A small workspace on a GPU for a call that waits for its work, and so leaves it free for any stream. They are kept,
/// since a package's pool takes about as long to lend memory as a launch does.
class SpareWorkspace {
 public:
  static constexpr std::int64_t kept_bytes = 4 << 20;

  /// It is empty where it cannot serve.
  SpareWorkspace(const Call& call, std::size_t bytes) : context_(call.context()) {
    if (bytes == 0 || bytes > kept_bytes || context_.device().is_cpu() || !call.placement().allocator.is_none()) return;
    const cuda::DeviceScope scope(context_.device());
    if (cuda::is_capturing(context_)) return;
    std::unique_lock lock(idle().mutex);
    lent_ = idle().by_gpu.extract(context_.device().index());
    lock.unlock();
    if (!lent_.empty()) return;
    const Context own_pool = Context::cuda(context_.device().index(), context_.stream());
    Arrays made{{context_.device().index(), empty(own_pool, Dtype::uint8, {kept_bytes})}};
    lent_ = made.extract(made.begin());
  }
  SpareWorkspace(const SpareWorkspace&) = delete;
  SpareWorkspace& operator=(const SpareWorkspace&) = delete;
  ~SpareWorkspace() {
    if (lent_.empty()) return;
    try {
      // A call that fails may not have waited.
      if (std::uncaught_exceptions() > 0) context_.synchronize();
    } catch (const Error& error) {
      log(LogLevel::debug, "{}", error.what());
    }
    const std::lock_guard lock(idle().mutex);
    idle().by_gpu.insert(std::move(lent_));
  }

  [[nodiscard]] Workspace workspace() const {
    return lent_.empty() ? Workspace{} : Workspace{lent_.mapped().data(), kept_bytes};
  }

 private:
  using Arrays = std::multimap<int, Array>;
  struct Idle {
    std::mutex mutex;
    Arrays by_gpu;
  };
  static Idle& idle() {
    static auto* const all = new Idle;
    return *all;
  }

  const Context& context_;
  Arrays::node_type lent_;
};

}  // namespace gnomon::python
