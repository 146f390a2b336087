#pragma once

#include "core/format.hpp"
#include "cuda/device.hpp"

namespace gnomon::linalg::dense {

/// A word that steps on either device raise, and the host reads once it has waited for them.
class Flag {
 public:
  explicit Flag(Device device) {
    if (device.is_cuda()) pinned_.emplace(device);
  }

  [[nodiscard]] int* address() { return pinned_ ? pinned_->address() : &plain_; }
  /// Lowers it too.
  bool was_raised() { return std::exchange(*address(), 0) != 0; }

 private:
  std::optional<cuda::HostFlag> pinned_;
  int plain_ = 0;
};

/// Throws ValueError while the stream is being captured. `what` says what the wait is for.
inline void require_waiting(const Context& context, const char* operation, const char* what) {
  if (context.device().is_cuda() && cuda::is_capturing(context))
    fail<ValueError>("{}: a CUDA graph is being captured, but this waits for the stream {}", operation, what);
}

}  // namespace gnomon::linalg::dense
