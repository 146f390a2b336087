#include <thread>

#include "core/cache.hpp"
#include "support/devices.hpp"

namespace gnomon {
namespace {

using test::throws;
using Memory = test::DeviceTest;

TEST_P(Memory, IsHeldUntilAnArraysLastCopyGoes) {
  const auto pool = std::make_shared<MemoryPool>(default_pool(device()));
  Array first = empty(context().with_allocator(pool), Dtype::float64, {10, 10});
  EXPECT_EQ(first.spec(), Spec::contiguous(Dtype::float64, {10, 10}, device()));
  Array second = first;
  first = {};
  EXPECT_EQ(pool->bytes_in_use(), 800);
  second = empty(context().with_allocator(pool), Dtype::float64, {10, 0});
  EXPECT_EQ(pool->bytes_in_use(), 0);
  EXPECT_EQ(pool->peak_bytes(), 800);
  pool->reset_peak();
  pool->trim();
  EXPECT_EQ(pool->peak_bytes(), 0);
}

TEST_P(Memory, StaysWithinAContextsLimit) {
  const Context limited = context().with_memory_limit(1000);
  Array held = empty(limited, Dtype::uint8, {600});
  EXPECT_THAT([&] { empty(limited, Dtype::uint8, {401}); },
              throws<MemoryError>("cannot allocate 401 bytes: 600 bytes are in use and the memory limit is 1000"));
  EXPECT_THROW(empty(limited.with_memory_limit(5000), Dtype::uint8, {401}), MemoryError);
  held = {};
  EXPECT_EQ(empty(limited, Dtype::uint8, {1000}).size(), 1000);
}

TEST_P(Memory, ReachesBelowTheFirstElementForNegativeStrides) {
  const auto pool = std::make_shared<MemoryPool>(default_pool(device()));
  const Array array = empty(context().with_allocator(pool), {.shape = {100}, .strides = {-1}});
  EXPECT_EQ(array.spec().alignment, max_alignment);
  EXPECT_EQ(pool->bytes_in_use(), 2 * max_alignment + sizeof(float));
}

class FixedAllocator final : public Allocator {
 public:
  void* allocate(std::size_t /*bytes*/, Stream /*stream*/) override { return answer(); }
  void deallocate(void* memory, std::size_t bytes, Stream /*stream*/) noexcept override { freed = {memory, bytes}; }

  std::function<void*()> answer;
  std::pair<void*, std::size_t> freed;
};

TEST(OwnAllocator, IsUsedAndChecked) {
  alignas(max_alignment) std::array<char, 64> block{};
  const auto allocator = std::make_shared<FixedAllocator>();
  const auto pool = std::make_shared<MemoryPool>(allocator);
  const auto allocate = [&] { return empty(Context::cpu().with_allocator(pool), Dtype::int32, {4}).data(); };

  allocator->answer = [&] { return block.data(); };
  EXPECT_EQ(allocate(), block.data());
  EXPECT_EQ(allocator->freed, (std::pair<void*, std::size_t>(block.data(), 16)));
  allocator->answer = [&] { return &block[16]; };
  EXPECT_THAT(allocate, throws<MemoryError>("not aligned to 256 bytes"));
  EXPECT_EQ(allocator->freed.first, &block[16]);
  allocator->answer = [] { return nullptr; };
  EXPECT_THAT(allocate, throws<MemoryError>("returned no memory"));
  allocator->answer = []() -> void* { throw std::bad_alloc(); };
  EXPECT_THROW(allocate(), std::bad_alloc);
  EXPECT_EQ(pool->bytes_in_use(), 0);
}

TEST(Contexts, RefuseBadArguments) {
  EXPECT_THAT([] { Context::cpu(-1); }, throws<ValueError>("the number of threads is -1"));
  EXPECT_THAT([] { return Context::cpu().with_allocator(nullptr); }, throws<ValueError>("the allocator is null"));
  EXPECT_THROW(Context::cuda(gpu_count()), DeviceError);
}

GNOMON_ON_EACH_DEVICE(Memory);

class PlanCache : public ::testing::Test {
 protected:
  struct Entry {
    int number;
    std::size_t bytes;
    [[nodiscard]] std::size_t footprint() const { return bytes; }
  };

  void SetUp() override {
    clear_plan_cache();
    set_plan_cache_limit(3500);
  }
  void TearDown() override { set_plan_cache_limit(limit_); }

  static std::shared_ptr<const Entry> get(int number, std::size_t bytes = 1000) {
    return cached<Entry>(CacheKey("test", number), [&] { return std::make_shared<Entry>(Entry{number, bytes}); });
  }

 private:
  std::size_t limit_ = plan_cache_status().limit;
};

TEST_F(PlanCache, EvictsTheLeastRecentlyUsed) {
  const std::array<std::weak_ptr<const Entry>, 3> entries{get(0), get(1), get(2)};
  EXPECT_EQ(get(0), entries[0].lock());
  get(3);
  EXPECT_TRUE(entries[1].expired());
  EXPECT_EQ(get(4, 5000)->number, 4);
  EXPECT_EQ(plan_cache_status().entries, 3) << "an entry above the limit must not empty the cache";
  set_plan_cache_limit(2500);
  EXPECT_TRUE(entries[2].expired());
  keep_forever(get(0));
  clear_plan_cache();
  EXPECT_EQ(plan_cache_status().bytes, 0);
  EXPECT_FALSE(entries[0].expired());
}

TEST_F(PlanCache, StaysBoundedUnderManyThreads) {
  std::vector<std::jthread> threads(8);
  for (std::jthread& thread : threads) {
    thread = std::jthread([] {
      for (int i = 0; i < 2000; ++i) {
        ASSERT_EQ(get(i % 7)->number, i % 7);
        ASSERT_LE(plan_cache_status().bytes, 3500);
        if (i % 100 == 0) clear_plan_cache();
      }
    });
  }
}

TEST(CacheKeys, KeepTheirPartsApart) {
  EXPECT_NE(CacheKey("a", "bc", "d").bytes(), CacheKey("a", "b", "cd").bytes());
  EXPECT_NE(CacheKey("a", Dims{1, 2}, Dims{3}).bytes(), CacheKey("a", Dims{1}, Dims{2, 3}).bytes());
}

}  // namespace
}  // namespace gnomon
