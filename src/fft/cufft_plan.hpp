#pragma once

#include <gnomon/bindings.hpp>
#include <list>
#include <mutex>

#include "fft/cufft_layout.hpp"
#include "fft/cufft_library.hpp"

namespace gnomon::fft {

struct CufftRequest {
  struct Callback {
    cufftXtCallbackType type;
    std::string lto_ir;
    const void* data;
  };
  Device device;
  CufftLayout layout;
  cudaDataType input_type;
  cudaDataType output_type;
  cudaDataType work_type;
  std::vector<Callback> callbacks;
};

/// A transform that any number of threads may execute. A cuFFT handle carries its stream and its workspace, so each
/// execution leases one, and another is made when all are out.
class CufftPlan {
 public:
  explicit CufftPlan(CufftRequest request);

  [[nodiscard]] std::size_t workspace_bytes() const { return workspace_bytes_; }
  /// Needs a DeviceScope.
  void execute(Stream stream, void* input, void* output, void* workspace, Direction direction);
  /// A new handle for the same transform, which the caller may change.
  [[nodiscard]] bindings::NativeStep native() const;

 private:
  struct Handle {
    explicit Handle(Device owner);
    Handle(const Handle&) = delete;
    Handle& operator=(const Handle&) = delete;
    ~Handle();

    Device device;
    cufftHandle id = 0;
  };
  using Handles = std::list<Handle>;

  /// Returns the workspace that the new handle needs.
  std::size_t make_handle(Handles& into) const;

  CufftRequest request_;
  std::mutex mutex_;
  Handles idle_;
  std::size_t workspace_bytes_;
};

}  // namespace gnomon::fft
