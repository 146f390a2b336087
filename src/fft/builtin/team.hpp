#pragma once

#include "core/thread_pool.hpp"

namespace gnomon::fft::builtin {

/// The threads that work on something together, and the scratch that they have for it.
template <class T>
struct Team {
  int threads = 1;
  T* scratch = nullptr;

  /// The same threads with the scratch that follows the first `size` scalars.
  [[nodiscard]] Team after(std::int64_t size) const { return {threads, scratch + size}; }

  /// parallel_for, without allocating. Each of the `count` items has `item_size` scalars.
  template <class Body>
  void share(std::int64_t count, std::int64_t item_size, const Body& body) const {
    constexpr std::int64_t size_worth_a_thread = 1 << 15;
    if (threads == 1) {
      body(0, count, 0);
    } else {
      parallel_for(threads, count, size_worth_a_thread / item_size, std::cref(body));
    }
  }
};

}  // namespace gnomon::fft::builtin
