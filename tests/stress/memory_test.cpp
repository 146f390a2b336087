// All families keep their memory flat, and survive each allocation that fails.

#include <dlfcn.h>

#include <future>
#include <latch>
#include <mutex>

#include "core/os.hpp"
#include "core/thread_pool.hpp"
#include "cuda/device.hpp"
#include "stress/heap.hpp"
#include "stress/workloads.hpp"

namespace gnomon::test {
namespace {

constexpr std::int64_t small_order = 8;
/// Past the dense family's own kernels, and not a length that has a codelet.
constexpr std::int64_t odd_order = 67;

/// Refuses one allocation.
struct FailingAllocator : Allocator {
  explicit FailingAllocator(Device device) : pool(default_pool(device)) {}

  void* allocate(std::size_t bytes, Stream stream) override {
    if (calls_before_failure-- == 0) throw MemoryError("refused by the test");
    return pool.allocate(bytes, stream);
  }
  void deallocate(void* memory, std::size_t bytes, Stream stream) noexcept override {
    pool.deallocate(memory, bytes, stream);
  }

  MemoryPool pool;
  std::atomic<std::int64_t> calls_before_failure = -1;
};

/// Plans and executes with the failure that `arm` sets, and then again without. Returns whether it threw `Exception`.
template <class Exception>
bool throws_and_recovers(const Context& context, const Workload& workload, const std::function<void()>& arm,
                         const std::function<void()>& disarm) {
  const Array x = workload.x(context);
  const Array y = workload.y(context);
  clear_plan_cache();
  Workload::Execute execute;
  bool threw = false;
  try {
    arm();
    execute = workload.plan(context, x.spec(), y.spec());
    execute(x, y);
  } catch (const Exception&) {
    threw = true;
  }
  disarm();
  EXPECT_TRUE(values_of(context, x) == workload.input);
  if (!execute) execute = workload.plan(context, x.spec(), y.spec());
  if (threw) execute(x, y);
  EXPECT_TRUE(workload.is_right(values_of(context, y)));
  return threw;
}

/// By the driver's count, which takes in the vendors' plans, modules and handles, and every other process.
std::int64_t free_bytes_of(Device device) {
  if (device.is_cpu()) return 0;
  const cuda::DeviceScope scope(device);
  auto* const ask = reinterpret_cast<int (*)(std::size_t*, std::size_t*)>(
      dlsym(dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD), "cuMemGetInfo_v2"));
  std::size_t unused = 0;
  std::size_t total = 0;
  EXPECT_TRUE(ask != nullptr && ask(&unused, &total) == 0);
  return static_cast<std::int64_t>(unused);
}

/// One at a time, so that each does all of the call's work itself.
void on_each_thread_of_the_pool(int threads, const std::function<void()>& call) {
  std::latch all_there(threads);
  std::mutex turn;
  parallel_for(threads, threads, 1, [&](std::int64_t, std::int64_t, int) {
    all_there.arrive_and_wait();
    const std::lock_guard lock(turn);
    call();
  });
}

class StressMemory : public DeviceTest {};
GNOMON_ON_EACH_DEVICE(StressMemory);

TEST_P(StressMemory, StaysFlatOverManyCycles) {
  const bool has_the_machine = os::environment("GNOMON_TEST_LARGE") == "1";
  const auto cycles_for = [&](const Workload& workload) {
    if (!has_the_machine) return 400;
    // On a GPU, where each cycle waits, the workloads share the 100,000. Starting cuDSS takes milliseconds.
    return device().is_cpu() ? 100'000 : workload.name == "sparse solver" ? 2'000 : 11'000;
  };
  // A GPU would spend its time loading kernels.
  const int cycles_per_plan = device().is_cpu() ? 1 : 10;
  // 32 of malloc's least blocks. CUDA's driver has books of its own on the heap.
  const std::int64_t slack = device().is_cpu() ? 1 << 10 : 4 << 20;
  const Context here = context();
  for (const Workload& workload : workloads(device(), small_order)) {
    const auto repeat = [&](int count) {
      for (int cycle = 1; cycle <= count; ++cycle) {
        ASSERT_TRUE(workload.is_right(workload.cycle(here)));
        if (cycle % cycles_per_plan == 0) clear_plan_cache();
      }
      here.synchronize();
    };
    // The free blocks that malloc keeps for a thread count as in use until it ends.
    const auto run = [&](int count) { std::async(std::launch::async, repeat, count).get(); };
    // malloc sets up an arena for a thread at its first call, and a helper may get its first work in any cycle.
    if (device().is_cpu()) on_each_thread_of_the_pool(here.threads(), [&] { repeat(10); });
    run(100);
    const std::size_t pooled = default_pool(device())->bytes_in_use();
    const std::int64_t free_before = free_bytes_of(device());
    const std::int64_t before = heap::bytes_in_use();
    run(cycles_for(workload));
    const std::int64_t growth = heap::bytes_in_use() - before;
    EXPECT_LE(growth, slack) << workload.name;
    EXPECT_EQ(default_pool(device())->bytes_in_use(), pooled) << workload.name;
    if (has_the_machine) {
      EXPECT_LE(free_before - free_bytes_of(device()), slack) << workload.name;
    }
  }
}

TEST_P(StressMemory, EachAllocationOfTheContextMayFail) {
  int exceptions = 0;
  const auto allocator = std::make_shared<FailingAllocator>(device());
  const Context failing = context().with_allocator(allocator);
  for (const std::int64_t order : {small_order, odd_order}) {
    for (const Workload& workload : workloads(device(), order)) {
      bool was_refused = true;
      for (std::int64_t calls = 0; was_refused && !HasFailure(); ++calls) {
        SCOPED_TRACE(::testing::Message() << workload.name << " of order " << order << ", allocation " << calls);
        const bool threw = throws_and_recovers<MemoryError>(
            failing, workload, [&] { allocator->calls_before_failure = calls; },
            [&] { was_refused = allocator->calls_before_failure.exchange(-1) < 0; });
        EXPECT_EQ(threw, was_refused);
        EXPECT_EQ(allocator->pool.bytes_in_use(), 0);
        exceptions += threw;
      }
    }
  }
  EXPECT_GT(exceptions, 0);
}

TEST(StressHeap, EverNewShapesLeaveNothingOnceTheCacheIsCleared) {
  if (!heap::is_watched) GTEST_SKIP() << "the sanitizer has its own operator new";
  const auto blocks_after = [](std::int64_t first, std::int64_t last) {
    for (std::int64_t order = first; order <= last; ++order) {
      for (const Workload& workload : workloads(Device::cpu(), order))
        EXPECT_TRUE(workload.is_right(workload.cycle(Context::cpu(1)))) << order;
    }
    clear_plan_cache();
    return heap::live_blocks();
  };
  // These two open every library.
  blocks_after(small_order, small_order);
  const std::int64_t before = blocks_after(odd_order, odd_order);
  EXPECT_EQ(blocks_after(small_order + 1, odd_order - 1), before);
}

TEST(StressHeap, EachOperatorNewMayFail) {
  if (!heap::is_watched) GTEST_SKIP() << "the sanitizer has its own operator new";
  // One thread, as the counts are the thread's.
  const Context cpu = Context::cpu(1);
  for (const std::int64_t order : {small_order, odd_order}) {
    for (const Workload& workload : workloads(cpu.device(), order)) {
      ASSERT_TRUE(workload.is_right(workload.cycle(cpu)));
      int exceptions = 0;
      bool was_refused = true;
      for (std::int64_t calls = 0; was_refused && !HasFailure(); ++calls) {
        SCOPED_TRACE(::testing::Message() << workload.name << " of order " << order << ", allocation " << calls);
        clear_plan_cache();
        const std::int64_t blocks = heap::live_blocks();
        const std::size_t pooled = default_pool(cpu.device())->bytes_in_use();
        // Not each failure throws: a stable sort does without its buffer.
        exceptions += throws_and_recovers<std::bad_alloc>(
            cpu, workload, [&] { heap::fail_after(calls); },
            [&] {
              was_refused = !heap::is_failure_pending();
              heap::fail_after(-1);
            });
        clear_plan_cache();
        EXPECT_EQ(heap::live_blocks(), blocks);
        EXPECT_EQ(default_pool(cpu.device())->bytes_in_use(), pooled);
      }
      EXPECT_GT(exceptions, 0) << workload.name;
    }
  }
}

}  // namespace
}  // namespace gnomon::test
