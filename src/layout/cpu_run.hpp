#pragma once

#include "layout/cpu_convert.hpp"
#include "layout/cpu_copy.hpp"

namespace gnomon::layout {

/// Writes runs of a copy's destination.
class RunWriter {
 public:
  RunWriter(const CopyProblem& problem, CpuCopyMethod method);

  /// Strides are in elements.
  void write(std::byte* to, std::int64_t to_stride, const std::byte* from, std::int64_t from_stride,
             std::int64_t count) const;
  /// A thread calls this after its last write, before another may read.
  void finish() const;

  std::int64_t to_bytes;
  std::int64_t from_bytes;

 private:
  RunConverter convert_;
  Scaling scaling_;
  int vector_bytes_;
  bool streams_;
};

/// parallel_for over `count` items of `item_bytes` each, without allocating.
template <class Body>
void share_copy(const Context& context, std::int64_t count, std::int64_t item_bytes, const Body& body) {
  constexpr std::int64_t bytes_worth_a_thread = 256 << 10;
  if (count * item_bytes <= bytes_worth_a_thread) {
    body(0, count, 0);
  } else {
    parallel_for(context.threads(), count, bytes_worth_a_thread / item_bytes, std::cref(body));
  }
}

}  // namespace gnomon::layout
