#include "jit/launch.hpp"

#include <numeric>

#include "support/devices.hpp"
#include "support/streams.hpp"

namespace gnomon::jit {
namespace {

using test::throws;
using Kind = Parameter::Kind;

TEST(JitChecks, RefuseAShapeThatTheGpuWould) {
  const auto shape = [](const Launch& launch) {
    return [=] { return checked_shape("k", launch, {.threads = 256, .shared_bytes = 1000}); };
  };
  EXPECT_THAT(shape({.grid = {5, 6}, .block = {4, 8, 8}, .shared_bytes = 1000})().grid,
              ::testing::ElementsAre(5, 6, 1));
  EXPECT_THAT(shape({.grid = {1, 1, 1, 1}}), throws<ValueError>("one to three extents"));
  EXPECT_THAT(shape({.grid = {1, 65536}}), throws<ValueError>("k: the grid is (1, 65536)"));
  EXPECT_THAT(shape({.grid = {std::int64_t{1} << 32}}), throws<ValueError>("2147483647"));
  EXPECT_THAT(shape({.block = {0}}), throws<ValueError>("from 1 up to"));
  EXPECT_THAT(shape({.block = {16, 17}}), throws<ValueError>("allow it 256 threads"));
  EXPECT_THAT(shape({.shared_bytes = 1001}), throws<ValueError>("shared_bytes is 1001"));
}

TEST(JitChecks, RefuseAnArgumentThatTheKernelWouldMisread) {
  const auto pass = [](Parameter parameter, const auto& value) {
    return [=] { check_arguments("k", Device::cuda(0), std::array{parameter}, std::array{Argument(value)}); };
  };
  std::complex<float> number;
  const View on_gpu = view(&number, {1}, Device::cuda(0));
  EXPECT_NO_THROW(pass({Kind::pointer_to_float, 8}, on_gpu)());
  EXPECT_NO_THROW(pass({Kind::pointer_to_double, 8}, nullptr)());
  EXPECT_NO_THROW(pass({Kind::other, 8}, number)());
  EXPECT_THAT(pass({Kind::real, 4}, 1),
              throws<TypeError>("argument 0 is an integer of 4 bytes, but the parameter is a floating-point number"));
  EXPECT_THAT(pass({Kind::real, 4}, 1.0), throws<TypeError>("of 8 bytes"));
  EXPECT_THAT(pass({Kind::integer, 8}, on_gpu), throws<TypeError>("is a pointer"));
  EXPECT_THAT(pass({Kind::pointer_to_double, 8}, on_gpu), throws<TypeError>("complex64, but the parameter points to"));
  EXPECT_THAT(pass({Kind::pointer, 8}, on_gpu.conjugated()), throws<ValueError>("conjugated"));
  EXPECT_THAT(pass({Kind::pointer, 8}, view(&number, {1})), throws<ValueError>("is on cpu"));
  EXPECT_THAT([] { check_arguments("k", {}, std::array{Parameter{}}, {}); }, throws<TypeError>("takes 1 arguments"));
  EXPECT_THAT([] { Kernel(Context::cpu(), {"k", ""}); }, throws<ValueError>("needs a GPU"));
}

using JitKernel = test::GpuTest;

TEST_F(JitKernel, RunsEachThreadOfThreeAxesWithEachKindOfArgument) {
  struct alignas(64) Table {
    std::array<int, 80> values;
  } table{};
  std::iota(table.values.begin(), table.values.end(), 1000);
  const Context gpu = Context::cuda();
  const Kernel kernel(gpu, {.name = "place<double>", .code = R"(
struct alignas(64) Table { int values[80]; };
template <class T>
__global__ void place(char step, const __grid_constant__ Table table, T* out, float scale, const int* absent) {
  const int block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  const int i = ((block * blockDim.z + threadIdx.z) * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  if (absent == nullptr) out[i] = step * i + scale * table.values[i % 80];
})"});
  const Array out = zeros(gpu, Dtype::float64, {24, 210});
  kernel.launch(gpu, {.grid = {2, 3, 4}, .block = {5, 6, 7}}, char{3}, table, out, 0.5F, nullptr);
  kernel.launch(gpu, {.grid = {0}}, char{0}, table, out.data(), 0.0F, nullptr);
  const std::vector<double> values = test::elements_of<double>(gpu, out);
  for (int i = 0; i < out.size(); ++i) ASSERT_EQ(values[i], 3 * i + 0.5 * (1000 + i % 80)) << i;
  EXPECT_GT(kernel.registers(), 0);
  EXPECT_EQ(kernel.local_bytes(), 0);
  EXPECT_THAT([&] { kernel.launch(gpu, {}, out); }, throws<TypeError>("place<double>: the kernel takes 5 arguments"));
  EXPECT_THAT([&] { kernel.launch(Context::cpu(), {}); }, throws<ValueError>("was loaded on cuda:0"));
}

TEST_F(JitKernel, HasAllTheSharedMemoryThatItsOwnLeaves) {
  const Context gpu = Context::cuda();
  const Kernel kernel(gpu, {.name = "last", .code = R"(
__global__ void last(int* out, unsigned long long bytes) {
  __shared__ volatile int fixed[256];
  extern __shared__ volatile char rest[];
  fixed[*out] = 40;
  rest[bytes - 1] = 2;
  *out = fixed[0] + rest[bytes - 1];
})"});
  const Array out = zeros(gpu, Dtype::int32, {1});
  const std::size_t bytes = gpu_properties(0).shared_bytes_per_block - 1024;
  kernel.launch(gpu, {.shared_bytes = bytes}, out, bytes);
  EXPECT_EQ(test::elements_of<int>(gpu, out)[0], 42);
  EXPECT_THAT([&] { kernel.launch(gpu, {.shared_bytes = bytes + 1}, out, bytes); }, throws<ValueError>("shared_bytes"));
}

TEST_F(JitKernel, LetsBlocksCooperateAndOutlivesItselfInAGraph) {
  const test::NonBlockingStream stream;
  const Context& gpu = stream.context();
  const Array out = zeros(gpu, Dtype::int32, {2});
  const auto replay = stream.capture([&] {
    const Kernel kernel(gpu, {.name = "count", .code = R"(
#include <cooperative_groups.h>
__global__ void count(int* out) {
  atomicAdd(out, 1);
  cooperative_groups::this_grid().sync();
  atomicAdd(out + 1, *out);
})"});
    kernel.launch(gpu, {.grid = {8}, .cooperative = true}, out);
  });
  replay();
  replay();
  EXPECT_THAT(test::elements_of<int>(gpu, out), ::testing::ElementsAre(16, 8 * 8 + 8 * 16));
}

}  // namespace
}  // namespace gnomon::jit
