#pragma once

// Handles of a vendor's library, each lent to one thread at a time.

#include <gnomon/context.hpp>
#include <list>
#include <mutex>
#include <optional>
#include <thread>

namespace gnomon::cuda {

/// Handles are never destroyed.
class HandlePool {
  struct Entry {
    void* handle;
    Device device;
    /// Of the work that may still use its memory. The thread tells apart the per-thread streams, which look alike.
    std::optional<std::pair<Stream, std::thread::id>> last_use{};
  };

 public:
  /// A handle that `owns_memory` on the GPU goes to another stream only when its work is done.
  HandlePool(void* (*create)(), bool owns_memory) : create_(create), owns_memory_(owns_memory) {}

  /// Needs a DeviceScope.
  class Lease {
   public:
    /// For work on the context's stream.
    Lease(HandlePool& pool, const Context& context);
    /// For questions, which queue no work.
    Lease(HandlePool& pool, Device device);
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    ~Lease();

    [[nodiscard]] void* handle() const { return lent_.front().handle; }

   private:
    void create(Device device);

    HandlePool& pool_;
    std::list<Entry> lent_;
  };

 private:
  void* (*create_)();
  bool owns_memory_;
  std::mutex mutex_;
  /// The most recent first.
  std::list<Entry> idle_;
};

}  // namespace gnomon::cuda
