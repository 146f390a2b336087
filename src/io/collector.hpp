#pragma once

#include "io/entry_lines.hpp"

namespace gnomon::io {

/// Gathers entries into the arrays of a tensor. Beyond `room`, those grow only with what comes.
class Collector {
 public:
  /// No index will reach its extent in `bounds`.
  Collector(const Context& context, const Dims& bounds, Dtype dtype, std::int64_t room);

  void append(std::span<const Entries> parts);
  /// As canonical COO.
  [[nodiscard]] sparse::Tensor finish(const Dims& shape);

 private:
  const Context& context_;
  /// The indices along each axis, and then the values.
  std::vector<Array> arrays_;
  std::int64_t count_ = 0;
};

}  // namespace gnomon::io
