#include "support/streams.hpp"

#include <gtest/gtest.h>

#include "core/format.hpp"
#include "core/loader.hpp"
#include "cuda/device.hpp"
#include "cuda/jit.hpp"

namespace gnomon::test {
namespace {

/// Calls the driver by name, since the tests also build without CUDA's headers.
template <class... Arguments>
int try_driver(const char* function, Arguments... arguments) {
  static const Library driver = Library::open({.name = "The CUDA driver",
                                               .variable = "GNOMON_CUDA_LIBRARY",
                                               .files = {"libcuda.so.1"},
                                               .package_folders = {},
                                               .symbol = "cuInit",
                                               .check = [](const Library&) { return std::string(); },
                                               .advice = {}});
  const cuda::DeviceScope scope(Device::cuda());
  return driver.get<int(Arguments...)>(function)(arguments...);
}

template <class... Arguments>
void call_driver(const char* function, Arguments... arguments) {
  if (const int result = try_driver(function, arguments...)) fail<DeviceError>("{} returned {}", function, result);
}

std::shared_ptr<void> owned(void* handle, const char* destroy) {
  return {handle, [destroy](void* held) { EXPECT_EQ(try_driver(destroy, held), 0) << destroy; }};
}

Stream make_stream() {
  constexpr unsigned non_blocking = 1;
  Stream stream = nullptr;
  call_driver("cuStreamCreate", &stream, non_blocking);
  return stream;
}

}  // namespace

NonBlockingStream::NonBlockingStream() : context_(Context::cuda(0, make_stream())) {}

NonBlockingStream::~NonBlockingStream() {
  EXPECT_EQ(try_driver("cuStreamSynchronize", context_.stream()), 0);
  EXPECT_EQ(try_driver("cuStreamDestroy_v2", context_.stream()), 0);
}

void NonBlockingStream::stall() const {
  // Held for good, since unloading it would wait for the stall to end.
  static const auto* const kernel = new std::shared_ptr(cuda::Kernel::load(Device::cuda(), {.name = "stall", .code = R"(
    extern "C" __global__ void stall() {
      for (const long long start = clock64(); clock64() - start < 100000000;) {}
    })"}));
  const cuda::DeviceScope scope(context_.device());
  (*kernel)->launch(context_, 1, 1, {});
}

std::function<void()> NonBlockingStream::capture(const std::function<void()>& work) const {
  constexpr int strictest_mode = 0;
  Stream stream = context_.stream();
  void* graph = nullptr;
  call_driver("cuStreamBeginCapture_v2", stream, strictest_mode);
  EXPECT_NO_THROW(work());
  call_driver("cuStreamEndCapture", stream, &graph);
  const auto recording = owned(graph, "cuGraphDestroy");
  void* executable = nullptr;
  call_driver("cuGraphInstantiateWithFlags", &executable, graph, 0ULL);
  return [stream, held = owned(executable, "cuGraphExecDestroy")] { call_driver("cuGraphLaunch", held.get(), stream); };
}

Array page_locked(Dtype dtype, const Dims& shape) {
  const Spec spec = Spec::contiguous(dtype, shape);
  void* memory = nullptr;
  call_driver("cuMemHostAlloc", &memory, spec.bytes(), 0U);
  return {View(memory, spec), owned(memory, "cuMemFreeHost")};
}

}  // namespace gnomon::test
