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

std::shared_ptr<void> recorded(Stream stream, const std::function<void()>& work) {
  constexpr int strictest_mode = 0;
  void* graph = nullptr;
  call_driver("cuStreamBeginCapture_v2", stream, strictest_mode);
  EXPECT_NO_THROW(work());
  call_driver("cuStreamEndCapture", stream, &graph);
  return owned(graph, "cuGraphDestroy");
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

bool NonBlockingStream::returns_while_held(const std::function<void()>& work) const {
  const auto kernel = cuda::Kernel::load(Device::cuda(), {.name = "hold", .code = R"(
    extern "C" __global__ void hold(volatile int* flags) {
      for (const long long start = clock64(); flags[0] == 0 && clock64() - start < 10000000000;) {}
      flags[1] = flags[0];
    })"});
  const Array room = page_locked(Dtype::int32, {2});
  volatile int* const flags = room.data<int>();
  flags[0] = 0;
  const cuda::DeviceScope scope(context_.device());
  kernel->launch(context_, 1, 1, {&flags});
  work();
  flags[0] = 1;
  context_.synchronize();
  return flags[1] == 1;
}

int NonBlockingStream::count_kernels(const std::function<void()>& work) const {
  const auto graph = recorded(context_.stream(), work);
  std::vector<void*> nodes(1000);
  std::size_t count = nodes.size();
  call_driver("cuGraphGetNodes", graph.get(), nodes.data(), &count);
  int kernels = 0;
  for (void* node : std::span(nodes).first(count)) {
    constexpr int kernel_node = 0;
    int type = -1;
    call_driver("cuGraphNodeGetType", node, &type);
    kernels += type == kernel_node ? 1 : 0;
  }
  return kernels;
}

std::function<void()> NonBlockingStream::capture(const std::function<void()>& work) const {
  Stream stream = context_.stream();
  const auto graph = recorded(stream, work);
  void* executable = nullptr;
  call_driver("cuGraphInstantiateWithFlags", &executable, graph.get(), 0ULL);
  return [stream, held = owned(executable, "cuGraphExecDestroy")] { call_driver("cuGraphLaunch", held.get(), stream); };
}

Array page_locked(Dtype dtype, const Dims& shape) {
  const Spec spec = Spec::contiguous(dtype, shape);
  void* memory = nullptr;
  call_driver("cuMemHostAlloc", &memory, spec.bytes(), 0U);
  return {View(memory, spec), owned(memory, "cuMemFreeHost")};
}

}  // namespace gnomon::test
