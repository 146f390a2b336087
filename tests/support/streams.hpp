#pragma once

// What tests need of CUDA beyond Gnomon's own interface: streams, graphs and page-locked memory, on GPU 0.

#include <functional>
#include <gnomon/core.hpp>

namespace gnomon::test {

/// A stream that does not wait for the default one. Declare it before the arrays that are allocated on it.
class NonBlockingStream {
 public:
  NonBlockingStream();
  NonBlockingStream(const NonBlockingStream&) = delete;
  NonBlockingStream& operator=(const NonBlockingStream&) = delete;
  ~NonBlockingStream();

  [[nodiscard]] const Context& context() const { return context_; }

  /// Queues a slow kernel, so that later work which strays to another stream runs too early.
  /// Loading a kernel may wait for it, so run that work once beforehand.
  void stall() const;

  /// Records what `work` queues as a CUDA graph, and returns what queues that graph.
  [[nodiscard]] std::function<void()> capture(const std::function<void()>& work) const;

  /// Calls `work` while a kernel holds the stream, until `work` returns or for some seconds. True if `work` was first.
  [[nodiscard]] bool returns_while_held(const std::function<void()>& work) const;

  /// How many kernels `work` would queue.
  [[nodiscard]] int count_kernels(const std::function<void()>& work) const;

 private:
  Context context_;
};

/// An uninitialised host array that a GPU reads and writes directly.
Array page_locked(Dtype dtype, const Dims& shape);

}  // namespace gnomon::test
