// All families on several threads, after a fork, on a busy stream and in a graph.

#include <latch>
#include <thread>

#include "stress/workloads.hpp"
#include "support/process.hpp"
#include "support/streams.hpp"

namespace gnomon::test {
namespace {

/// Enough work for the CPU's pool to share.
constexpr std::int64_t threaded_order = 256;

class StressThreads : public DeviceTest {};
GNOMON_ON_EACH_DEVICE(StressThreads);

TEST_P(StressThreads, EightMixAllFamiliesWhilePlansComeAndGo) {
  constexpr std::size_t count = 8;
  const std::vector<Workload> table = workloads(device(), threaded_order);
  // Kept by thread, and the serial results come last, so that the threads race for each first use too.
  std::vector results(count, std::vector<std::vector<Number>>(table.size()));
  std::latch start(count);
  const auto work = [&](std::size_t number) {
    start.arrive_and_wait();
    std::optional<NonBlockingStream> stream;
    const Context own = device().is_cpu() ? Context::cpu(3) : stream.emplace().context();
    for (std::size_t turn = 0; turn < table.size(); ++turn) {
      // Two threads are at each row: one plans what the other has just had evicted.
      const std::size_t row = (turn + number / 2 * 3) % table.size();
      results[number][row] = table[row].cycle(own);
      if (turn % 4 == number % 4) clear_plan_cache();
    }
  };
  std::vector<std::jthread> threads;
  for (std::size_t number = 0; number < count; ++number)
    threads.emplace_back([&, number] { EXPECT_NO_THROW(work(number)); });
  threads.clear();

  for (std::size_t row = 0; row < table.size(); ++row) {
    const std::vector<Number> serial = table[row].cycle(device().is_cpu() ? Context::cpu(3) : context());
    EXPECT_TRUE(table[row].is_right(serial));
    for (const auto& own : results) {
      // A GPU's libraries may add in another order on another stream.
      EXPECT_TRUE(device().is_cuda() || own[row] == serial) << table[row].name;
      EXPECT_TRUE(table[row].is_right(own[row]));
    }
  }
}

TEST(StressFork, EachFamilyGoesOnInTheChild) {
  const std::vector<Workload> table = workloads(Device::cpu(), threaded_order);
  const auto run_all = [&] {
    for (const Workload& workload : table) EXPECT_TRUE(workload.is_right(workload.cycle(Context::cpu(3))));
  };
  run_all();
  EXPECT_TRUE(passes_in_forked_child(run_all));
}

class StressStreams : public GpuTest {};

TEST_F(StressStreams, EachFamilyWaitsForASlowKernelAndItsInputMayBeFreedAtOnce) {
  const NonBlockingStream stream;
  const Context& gpu = stream.context();
  for (const Workload& workload : workloads(gpu.device(), threaded_order)) {
    const Array source = workload.x(gpu);
    Array x = workload.x(gpu);
    const Array y = workload.y(gpu);
    const Array nothing = zeros(gpu, Dtype::float64, x.shape());
    const Workload::Execute execute = workload.plan(gpu, x.spec(), y.spec());
    // Loading a kernel may wait for the stream, so each runs once beforehand.
    copy(gpu, source, x);
    execute(x, y);
    copy(gpu, nothing, x);
    copy(gpu, nothing, y);
    stream.stall();
    copy(gpu, source, x);
    execute(x, y);
    x = {};
    const Array in_its_place = zeros(gpu, Dtype::float64, {threaded_order, 2 * threaded_order});
    EXPECT_TRUE(workload.is_right(values_of(gpu, y)));
  }
}

TEST_F(StressStreams, AGraphSeesNewValuesAndOutlivesTheCache) {
  const NonBlockingStream stream;
  const Context& gpu = stream.context();
  for (const Workload& workload : workloads(gpu.device(), threaded_order)) {
    // These wait for a status. Their own tests capture the unchecked form.
    if (workload.name == "dense" || workload.name == "sparse solver") continue;
    const Array source = workload.x(gpu);
    const Array x = workload.x(gpu);
    const Array y = workload.y(gpu);
    const Array nothing = zeros(gpu, Dtype::float64, x.shape());
    const Workload::Execute execute = workload.plan(gpu, x.spec(), y.spec());
    copy(gpu, nothing, x);
    const auto replay = stream.capture([&] { execute(x, y); });
    clear_plan_cache();
    replay();
    copy(gpu, source, x);
    copy(gpu, nothing, y);
    replay();
    EXPECT_TRUE(workload.is_right(values_of(gpu, y)));
  }
}

}  // namespace
}  // namespace gnomon::test
