// What the whole process shares: the thread pool and the log.

#include "support/process.hpp"

#include <latch>
#include <thread>

#include "core/log.hpp"
#include "core/os.hpp"
#include "core/thread_pool.hpp"
#include "support/devices.hpp"

namespace gnomon {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

void expect_each_item_once(int threads, std::int64_t count, std::int64_t grain) {
  std::vector<std::atomic<int>> visits(count);
  std::vector<std::atomic<bool>> busy(threads);
  parallel_for(threads, count, grain, [&](std::int64_t begin, std::int64_t end, int worker) {
    EXPECT_FALSE(busy.at(worker).exchange(true));
    EXPECT_TRUE(end - begin >= grain || end == count);
    for (std::int64_t i = begin; i < end; ++i) ++visits.at(i);
    busy.at(worker) = false;
  });
  EXPECT_EQ(std::count(visits.begin(), visits.end(), 1), count);
}

/// Hangs unless four threads work at once.
void meet_on_four_threads() {
  std::latch all(4);
  parallel_for(4, 4, 1, [&](std::int64_t, std::int64_t, int) { all.arrive_and_wait(); });
}

TEST(ThreadPool, CoversEachItemOnce) {
  for (const int threads : {1, 2, 7}) {
    for (const int count : {0, 1, 5, 10007}) {
      for (const int grain : {0, 1, 100}) expect_each_item_once(threads, count, grain);
    }
  }
}

TEST(ThreadPool, TakesNestedCallsFromSeveralThreads) {
  std::vector<std::jthread> callers(4);
  for (std::jthread& caller : callers) {
    caller = std::jthread(
        [] { parallel_for(3, 50, 1, [](std::int64_t, std::int64_t, int) { expect_each_item_once(3, 200, 1); }); });
  }
}

TEST(ThreadPool, PassesOnAHelpersException) {
  std::latch both(2);
  const auto body = [&](std::int64_t, std::int64_t, int worker) {
    both.arrive_and_wait();
    if (worker != 0) throw ValueError("from a helper");
  };
  EXPECT_THAT([&] { parallel_for(2, 2, 1, body); }, test::throws<ValueError>("from a helper"));
  expect_each_item_once(2, 100, 1);
}

TEST(Fork, LeavesTheChildAWorkingPoolAndCache) {
#ifdef __SANITIZE_THREAD__
  GTEST_SKIP() << "the thread sanitizer cannot follow threads that start after a fork";
#endif
  meet_on_four_threads();
  std::latch started(1);
  const std::jthread busy([&](const std::stop_token& token) {
    static_cast<void>(plan_cache_status());
    started.count_down();
    while (!token.stop_requested()) static_cast<void>(plan_cache_status());
  });
  // A thread that starts takes a lock of the address sanitizer's allocator, which a child would inherit.
  started.wait();
  for (int i = 0; i < 10; ++i) {
    EXPECT_TRUE(test::passes_in_forked_child([] {
      meet_on_four_threads();
      clear_plan_cache();
    }));
  }
}

class Log : public ::testing::Test {
 protected:
  void TearDown() override {
    set_log_handler(log_handler_);
    set_warning_handler(warning_handler_);
    set_log_level(LogLevel::off);
  }

  std::vector<std::string> logged;
  std::vector<std::string> warned;

 private:
  MessageHandler log_handler_ = set_log_handler([this](std::string_view line) { logged.emplace_back(line); });
  MessageHandler warning_handler_ = set_warning_handler([this](std::string_view line) { warned.emplace_back(line); });
};

TEST_F(Log, DeliversByLevelAndWarningsAlways) {
  for (const LogLevel level : {LogLevel::off, LogLevel::info, LogLevel::debug}) {
    set_log_level(level);
    log(LogLevel::info, "{} on {}", Dtype::int8, Device::cuda(static_cast<int>(level)));
    log(LogLevel::debug, "detail");
    warn("careful");
  }
  EXPECT_THAT(logged, ElementsAre("int8 on cuda:1", "int8 on cuda:2", "detail"));
  EXPECT_EQ(warned.size(), 3);
}

TEST_F(Log, HandlerMayReplaceItselfWithStandardError) {
  set_warning_handler([](std::string_view line) {
    set_warning_handler({});
    warn(line);
  });
  ::testing::internal::CaptureStderr();
  warn("careful");
  EXPECT_EQ(::testing::internal::GetCapturedStderr(), "gnomon: warning: careful\n");
}

TEST_F(Log, LevelAndThreadsComeFromTheEnvironment) {
  const test::ScopedVariable level("GNOMON_LOG", "debug");
  const test::ScopedVariable threads("GNOMON_NUM_THREADS", "37");
  test::expect_in_new_process([] {
    EXPECT_TRUE(is_logged(LogLevel::debug));
    EXPECT_EQ(Context::cpu().threads(), 37);
  });
}

TEST_F(Log, ZeroIsOffAndABadThreadCountIsAWarning) {
  const test::ScopedVariable level("GNOMON_LOG", "0");
  const test::ScopedVariable threads("GNOMON_NUM_THREADS", "3x");
  test::expect_in_new_process([&] {
    EXPECT_FALSE(is_logged(LogLevel::info));
    EXPECT_EQ(Context::cpu().threads(), os::usable_cores());
    EXPECT_THAT(warned, ElementsAre(HasSubstr("GNOMON_NUM_THREADS is '3x'")));
  });
}

}  // namespace
}  // namespace gnomon
