#include "support/process.hpp"

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "core/os.hpp"

namespace gnomon::test {
namespace {

[[noreturn]] void exit_after(const std::function<void()>& checks) {
  constexpr unsigned seconds_that_mean_a_hang = 120;
  alarm(seconds_that_mean_a_hang);
  EXPECT_NO_THROW(checks());
  const ::testing::TestResult& result = *::testing::UnitTest::GetInstance()->current_test_info()->result();
  for (int i = 0; i < result.total_part_count(); ++i) std::cerr << result.GetTestPartResult(i);
  _exit(result.Failed() ? EXIT_FAILURE : EXIT_SUCCESS);
}

}  // namespace

// NOLINTBEGIN(concurrency-mt-unsafe): tests change variables only while no other thread is at work
ScopedVariable::ScopedVariable(const char* name, const std::string& value)
    : name_(name), before_(os::environment(name)) {
  setenv(name, value.c_str(), 1);
}

ScopedVariable::~ScopedVariable() { static_cast<void>(before_ ? setenv(name_, before_->c_str(), 1) : unsetenv(name_)); }
// NOLINTEND(concurrency-mt-unsafe)

TemporaryFolder::TemporaryFolder() {
  std::string name = std::filesystem::temp_directory_path() / "gnomon-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::system_error(errno, std::generic_category(), name);
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string read_file(const std::filesystem::path& path) {
  std::ostringstream contents;
  contents << std::ifstream(path, std::ios::binary).rdbuf();
  return contents.str();
}

void write_file(const std::filesystem::path& path, const std::string& contents) {
  ASSERT_TRUE(std::ofstream(path, std::ios::binary) << contents << std::flush) << path;
}

bool passes_in_forked_child(const std::function<void()>& checks) {
  static_cast<void>(std::fflush(nullptr));
  const pid_t child = fork();
  if (child == 0) exit_after(checks);
  int status = -1;
  return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

void expect_in_new_process(const std::function<void()>& checks) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(exit_after(checks), ::testing::ExitedWithCode(EXIT_SUCCESS), "");
}

}  // namespace gnomon::test
