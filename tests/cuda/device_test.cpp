#include "cuda/device.hpp"

#include "core/os.hpp"
#include "cuda/jit.hpp"
#include "support/devices.hpp"
#include "support/process.hpp"
#include "support/streams.hpp"

namespace gnomon::cuda {
namespace {

using test::elements_of;
using test::throws;
using ::testing::Each;
using ::testing::StartsWith;

constexpr const char* two_kernels = R"(
  extern "C" __global__ void write_one(int* out) { out[blockIdx.x * blockDim.x + threadIdx.x] = 1; }
  extern "C" __global__ void write_two(int* out) { out[blockIdx.x * blockDim.x + threadIdx.x] = 2; })";

KernelSource calling_answer(const std::string& definition, int architecture) {
  return {.name = "write_answer",
          .code = R"(__device__ int answer(); extern "C" __global__ void write_answer(int* out) { *out = answer(); })",
          .linked = {compile_to_lto_ir(definition, architecture)}};
}

class Compiler : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!can_compile()) GTEST_SKIP() << "no NVRTC";
  }

  test::TemporaryFolder folder;
  test::ScopedVariable variable{"GNOMON_CACHE_DIR", folder.path()};
};

TEST_F(Compiler, CompilesEachSourceAndArchitectureOnce) {
  int compilations = 0;
  set_log_level(LogLevel::info);
  set_log_handler([&](std::string_view line) { compilations += line.starts_with("compiled write_one") ? 1 : 0; });
  const KernelSource source{.name = "write_one", .code = two_kernels};
  const std::string cubin = compile_to_cubin(source, 90);
  EXPECT_THAT(cubin, StartsWith("\177ELF"));
  EXPECT_TRUE(compile_to_cubin(source, 90) == cubin);
  EXPECT_FALSE(compile_to_cubin(source, 80) == cubin);
  EXPECT_EQ(compilations, 2);
  set_log_level(LogLevel::off);
  set_log_handler({});
}

TEST_F(Compiler, ReportsWhatItRefuses) {
  EXPECT_THAT([] { compile_to_cubin({.name = "bad", .code = "int x = undeclared;"}, 90); },
              throws<ValueError>("\"undeclared\" is undefined"));
  EXPECT_THAT([] { compile_to_cubin({.name = "write_one", .code = two_kernels}, 11); }, throws<LibraryError>("sm_11"));
  EXPECT_EQ(kernel_cache_status().entries, 0);
}

TEST_F(Compiler, LinksLtoIrThatDefinesWhatTheKernelCalls) {
  if (!library_statuses().at(2).found) GTEST_SKIP() << "no nvJitLink";
  const std::string cubin = compile_to_cubin(calling_answer("__device__ int answer() { return 42; }", 90), 90);
  EXPECT_THAT(cubin, StartsWith("\177ELF"));
  EXPECT_FALSE(compile_to_cubin(calling_answer("__device__ int answer() { return 7; }", 90), 90) == cubin);
  KernelSource source = calling_answer("__device__ int other() { return 42; }", 90);
  EXPECT_THAT([&] { compile_to_cubin(source, 90); }, throws<ValueError>("cannot link the LTO-IR"));
  source.linked = {"not LTO-IR"};
  EXPECT_THAT([&] { compile_to_cubin(source, 90); }, throws<ValueError>("cannot link the LTO-IR"));
}

TEST(NoDriver, IsAnErrorAndNeverTheCpu) {
  const test::ScopedVariable off("GNOMON_CUDA_LIBRARY", "none");
  test::expect_in_new_process([] {
    EXPECT_EQ(gpu_count(), 0);
    EXPECT_THAT([] { Context::cuda(); }, throws<DeviceError>(built_with_cuda() ? "NVIDIA's driver" : "without CUDA"));
  });
}

class Gpu : public test::GpuTest {
 protected:
  static std::vector<int> run(const Context& gpu, const KernelSource& source, int blocks, int threads) {
    const Array out = zeros(gpu, Dtype::int32, {blocks, threads});
    const DeviceScope scope(gpu.device());
    const void* address = out.data();
    Kernel::load(gpu.device(), source)->launch(gpu, blocks, threads, {static_cast<const void*>(&address)});
    clear_plan_cache();  // The kernel is unloaded while its launch may still be queued.
    return elements_of<int>(gpu, out);
  }
};

TEST_F(Gpu, RunsTheNamedKernelOfItsCode) {
  const test::NonBlockingStream stream;
  const auto other = Kernel::load(Device::cuda(), {.name = "write_one", .code = two_kernels});
  stream.stall();
  EXPECT_THAT(run(stream.context(), {.name = "write_two", .code = two_kernels}, 3, 40), Each(2));
}

TEST_F(Gpu, RunsLinkedCode) {
  const KernelSource source = calling_answer("__device__ int answer() { return 42; }", gpu_properties(0).architecture);
  EXPECT_THAT(run(Context::cuda(), source, 1, 1), Each(42));
}

TEST_F(Gpu, NamesItsLimitsAndWorksOnAfterwards) {
  const Context gpu = Context::cuda();
  KernelSource source{.name = "write_one", .code = two_kernels};
  EXPECT_THAT([&] { Kernel::load(gpu.device(), source)->launch(gpu, 1LL << 31, 1, {}); }, throws<ValueError>("2^31"));
  source.shared_bytes = gpu_properties(0).shared_bytes_per_block + 1;
  EXPECT_THAT([&] { Kernel::load(gpu.device(), source); }, throws<DeviceError>("bytes of shared memory"));
  const auto too_much = static_cast<std::int64_t>(4 * gpu_properties(0).memory_bytes);
  EXPECT_THAT([&] { empty(gpu, Dtype::uint8, {too_much}); }, throws<MemoryError>("out of memory"));
  EXPECT_THAT(elements_of<int>(gpu, zeros(gpu, Dtype::int32, {5})), Each(0));
}

TEST_F(Gpu, InAChildForkedAfterItsUseSuggestsSpawn) {
  const Context gpu = Context::cuda();
  Array array = zeros(gpu, Dtype::int32, {5});
  EXPECT_TRUE(test::passes_in_forked_child([&] {
    EXPECT_THAT([&] { to_host(gpu, array); }, throws<DeviceError>("'spawn'"));
    EXPECT_THAT([] { Context::cuda(); }, throws<DeviceError>("'spawn'"));
    array = {};
  }));
  EXPECT_THAT(elements_of<int>(gpu, array), Each(0));
}

TEST(GpuInAChild, WorksWhenTheParentUsedOnlyTheCpu) {
  // The new process runs these lines too, and must not start the driver to look for a GPU.
  if (!os::environment("GNOMON_TEST_GPU_FOUND")) test::require_gpu();
  if (IsSkipped() || HasFatalFailure()) return;
  const test::ScopedVariable found("GNOMON_TEST_GPU_FOUND", "1");
  test::expect_in_new_process([] {
    const Array host = convert(Context::cpu(), zeros(Context::cpu(), Dtype::int8, {1 << 20}), Dtype::int32);
    EXPECT_TRUE(test::passes_in_forked_child(
        [&] { EXPECT_THAT(elements_of<int>(Context::cuda(), copy_to(Context::cuda(), host)), Each(0)); }));
  });
}

}  // namespace
}  // namespace gnomon::cuda
