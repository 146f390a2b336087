// Copies between the host and a GPU, and the order of copies on a stream.

#include <thread>

#include "support/devices.hpp"
#include "support/streams.hpp"
#include "support/strided.hpp"

namespace gnomon {
namespace {

using test::elements_of;
using test::NonBlockingStream;
using ::testing::ElementsAre;
using enum Dtype;
using Transfer = test::GpuTest;

constexpr std::array square{1, 2, 3, 4};

TEST_F(Transfer, TakesAnyLayoutInBothDirections) {
  std::vector<test::CopyCase> copies{
      {{5, 7}, {float32, {1, 0}}, {float32, {1, 0}}},
      {{5, 7}, {complex64, {}, {}, 1, true}, {complex64}},
      {{5, 7}, {complex64, {}, {-1, 0}, 0, true}, {complex64, {}, {2, -1}}},
      {{5, 0}, {float32}, {float64}},
  };
  for (int seed = 0; seed < 6; ++seed) {
    std::mt19937 random(seed);
    copies.push_back(test::random_copy(random));
  }
  const NonBlockingStream stream;
  for (const test::CopyCase& copy : copies) {
    test::expect_right_copy(stream.context(), copy, Device::cpu(), Device::cuda());
    test::expect_right_copy(stream.context(), copy, Device::cuda(), Device::cpu());
  }
}

TEST_F(Transfer, GoesFromOneGpuToAnother) {
  if (gpu_count() < 2) GTEST_SKIP() << "one GPU";
  for (const int index : {0, 1}) {
    test::expect_right_copy(Context::cuda(index), {{5, 7}, {float32}, {float64, {1, 0}}}, Device::cuda(0),
                            Device::cuda(1));
  }
}

TEST_F(Transfer, HasLeftHostMemoryWhenItReturns) {
  const NonBlockingStream stream;
  for (const Array& host : {test::page_locked(int32, {1 << 18}), empty(Context::cpu(), int32, {1 << 18})}) {
    std::fill_n(host.data<int>(), host.size(), 1);
    stream.stall();
    const Array uploaded = copy_to(stream.context(), host);
    std::fill_n(host.data<int>(), host.size(), 2);
    stream.stall();
    copy(stream.context(), uploaded, host);
    EXPECT_EQ(std::count(host.data<int>(), host.data<int>() + host.size(), 1), host.size());
  }
}

TEST_F(Transfer, WaitsBehindASlowKernelWithItsOperandsFreed) {
  const NonBlockingStream stream;
  const Context& gpu = stream.context();
  const Array values = copy_to(gpu, view(square, {2, 2}));
  for (const int factor : {0, 1}) {
    // The first round loads the kernels, and leaves other numbers in the memory that the second one gets.
    Array input = zeros(gpu, int32, {2, 2});
    stream.stall();
    if (factor == 1) copy(gpu, values, input);
    copy(gpu, input.permuted({1, 0}), input);
    const Array result = permute(gpu, input, {1, 0});
    input = {};
    const Array reused = zeros(gpu, int32, {2, 2});
    EXPECT_THAT(elements_of<int>(gpu, result), ElementsAre(factor, 2 * factor, 3 * factor, 4 * factor));
  }
}

TEST_F(Transfer, RunsOnManyThreadsWhilePlansAreEvicted) {
  std::vector<std::jthread> threads(8);
  for (int number = 0; std::jthread & thread : threads) {
    thread = std::jthread([mine = number++] {
      const NonBlockingStream stream;
      const std::array values{mine, 10, 20, 30};
      for (int i = 0; i < 10; ++i) {
        const Array result = permute(stream.context(), view(values, {2, 2}), {1, 0});
        if (i == mine) clear_plan_cache();
        EXPECT_THAT(elements_of<int>(stream.context(), result), ElementsAre(mine, 20, 10, 30));
      }
    });
  }
}

TEST_F(Transfer, WithinAGpuIsCapturedInAGraphThatOutlivesTheCache) {
  const NonBlockingStream stream;
  const Context& gpu = stream.context();
  const Array matrix = copy_to(gpu, view(square, {2, 2}));
  clear_plan_cache();
  const auto transpose = stream.capture([&] {
    copy(gpu, matrix.permuted({1, 0}), matrix);
    EXPECT_THAT([&] { copy(gpu, view(square, {2, 2}), matrix); }, test::throws<ValueError>("cannot be captured"));
    EXPECT_THAT([&] { to_host(gpu, matrix); }, test::throws<ValueError>("cannot be captured"));
  });
  clear_plan_cache();
  EXPECT_THAT(elements_of<int>(gpu, matrix), ElementsAre(1, 2, 3, 4));
  transpose();
  EXPECT_THAT(elements_of<int>(gpu, matrix), ElementsAre(1, 3, 2, 4));
  transpose();
  EXPECT_THAT(elements_of<int>(gpu, matrix), ElementsAre(1, 2, 3, 4));
}

}  // namespace
}  // namespace gnomon
