// Processes that share a cold kernel cache.

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <gnomon/jit.hpp>

#include "cuda/jit.hpp"
#include "support/devices.hpp"
#include "support/process.hpp"

namespace gnomon::test {
namespace {

using Cubins = std::array<std::string, 3>;

/// Each process begins with another kernel, so that some read what others are writing.
Cubins compile_all(std::size_t first) {
  Cubins cubins;
  for (std::size_t turn = 0; turn < cubins.size(); ++turn) {
    const std::size_t which = (first + turn) % cubins.size();
    const std::string code = "__global__ void store(int* out) { *out = " + std::to_string(which) + "; }";
    cubins.at(which) = jit::compile({.name = "store", .code = code}, 80).cubin;
  }
  return cubins;
}

pid_t start(const std::function<bool()>& work) {
  const pid_t child = fork();
  if (child != 0) return child;
  constexpr unsigned seconds_that_mean_a_hang = 120;
  alarm(seconds_that_mean_a_hang);
  try {
    _exit(work() ? EXIT_SUCCESS : EXIT_FAILURE);
  } catch (...) {
    _exit(EXIT_FAILURE);
  }
}

/// Waits until the child ends or stops.
int status_of(pid_t child) {
  int status = -1;
  EXPECT_EQ(waitpid(child, &status, WUNTRACED), child);
  return status;
}

/// A limit on the size of files stops the process with a part of its first kernel written.
bool stop_while_writing() {
  const rlimit limit{.rlim_cur = 1000, .rlim_max = 1000};
  if (std::signal(SIGXFSZ, [](int) { static_cast<void>(std::raise(SIGSTOP)); }) == SIG_ERR) return false;
  if (setrlimit(RLIMIT_FSIZE, &limit) == 0) compile_all(0);
  return false;
}

TEST(StressKernelCache, EightProcessesShareItColdWhileOneIsKilled) {
  if (!cuda::can_compile()) GTEST_SKIP() << "NVRTC is not installed";
  const ScopedVariable no_cache("GNOMON_CACHE_DIR", "none");
  const Cubins expected = compile_all(0);
  const TemporaryFolder folder;
  const ScopedVariable cache("GNOMON_CACHE_DIR", folder.path() / "cold");

  const pid_t victim = start(stop_while_writing);
  ASSERT_GT(victim, 0);
  ASSERT_TRUE(WIFSTOPPED(status_of(victim)));
  EXPECT_FALSE(std::filesystem::is_empty(folder.path() / "cold"));
  EXPECT_EQ(kernel_cache_status().entries, 0);
  std::array<pid_t, 7> others{};
  for (std::size_t i = 0; i < others.size(); ++i) others.at(i) = start([&] { return compile_all(i) == expected; });
  EXPECT_EQ(kill(victim, SIGKILL), 0);
  EXPECT_EQ(WTERMSIG(status_of(victim)), SIGKILL);
  for (const pid_t child : others) EXPECT_EQ(status_of(child), 0);

  EXPECT_EQ(kernel_cache_status().entries, expected.size());
  EXPECT_TRUE(passes_in_forked_child([&] {
    set_log_level(LogLevel::info);
    set_log_handler([](std::string_view line) { EXPECT_THAT(line, ::testing::Not(::testing::HasSubstr("compiled"))); });
    EXPECT_TRUE(compile_all(0) == expected);
  }));
}

}  // namespace
}  // namespace gnomon::test
