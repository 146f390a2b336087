// Keeps the tests' kernels out of the user's own cache.

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>

namespace gnomon::test {
namespace {

class KernelCacheBesideTheProgram : public ::testing::Environment {
  void SetUp() override {
    const auto folder = std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() / "kernel-cache";
    setenv("GNOMON_CACHE_DIR", folder.c_str(), 0);  // NOLINT(concurrency-mt-unsafe): no test has started
  }
};

const auto* const environment = ::testing::AddGlobalTestEnvironment(new KernelCacheBesideTheProgram);

}  // namespace
}  // namespace gnomon::test
