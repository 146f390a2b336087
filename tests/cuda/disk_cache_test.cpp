#include "cuda/disk_cache.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "support/devices.hpp"
#include "support/process.hpp"

namespace gnomon::cuda {
namespace {

namespace fs = std::filesystem;
using test::ScopedVariable;

class DiskCache : public ::testing::Test {
 protected:
  [[nodiscard]] std::vector<fs::path> files() const { return {fs::directory_iterator(folder.path()), {}}; }

  test::TemporaryFolder folder;
  ScopedVariable variable{"GNOMON_CACHE_DIR", folder.path()};
  const std::string value{"machine\0\ncode", 13};
};

TEST_F(DiskCache, StoresCountsAndClearsOnlyItsOwnFiles) {
  test::write_file(folder.path() / "notes.txt", "mine");
  write_disk_cache("key\n", value);
  EXPECT_EQ(read_disk_cache("key\n"), value);
  EXPECT_EQ(read_disk_cache("key"), std::nullopt);
  EXPECT_EQ(kernel_cache_status().entries, 1);
  clear_kernel_cache();
  EXPECT_THAT(files(), ::testing::ElementsAre(folder.path() / "notes.txt"));
}

TEST_F(DiskCache, ReadsTheDocumentedFormatAndNoOtherVersionOrKey) {
  // The FNV-1a hashes of "a" and "foobar" are among its published test vectors.
  const fs::path file = folder.path() / "af63dc4c8601ec8c.kernel";
  test::write_file(file, "gnomon-kernel 1 1 85944171f73967e8\nafoobar");
  EXPECT_EQ(read_disk_cache("a"), "foobar");
  test::write_file(file, "gnomon-kernel 2 1 85944171f73967e8\nafoobar");
  EXPECT_EQ(read_disk_cache("a"), std::nullopt);
  test::write_file(file, "gnomon-kernel 1 1 85944171f73967e8\nbfoobar");
  EXPECT_EQ(read_disk_cache("a"), std::nullopt);
}

TEST_F(DiskCache, MissesOnAnyDamageAndIsRepaired) {
  write_disk_cache("key", value);
  const fs::path file = files().at(0);
  const std::string whole = test::read_file(file);
  for (std::size_t at = 0; at < whole.size(); ++at) {
    std::string flipped = whole;
    flipped[at] ^= 1;
    for (const std::string& damaged : {flipped, whole.substr(0, at), whole + whole[at]}) {
      test::write_file(file, damaged);
      ASSERT_EQ(read_disk_cache("key"), std::nullopt) << at;
    }
  }
  write_disk_cache("key", value);
  EXPECT_EQ(read_disk_cache("key"), value);
}

TEST_F(DiskCache, KeepsWhatItHadWhenTheDiskIsFull) {
  write_disk_cache("key", value);
  EXPECT_TRUE(test::passes_in_forked_child([] {
    const rlimit limit{.rlim_cur = 1 << 20, .rlim_max = 1 << 20};
    ASSERT_NE(std::signal(SIGXFSZ, SIG_IGN), SIG_ERR);
    ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &limit), 0);
    write_disk_cache("key", std::string(2 << 20, 'x'));
  }));
  EXPECT_EQ(read_disk_cache("key"), value);
  EXPECT_EQ(files().size(), 1);
}

TEST_F(DiskCache, IsStillReadWhenReadOnly) {
  write_disk_cache("key", value);
  fs::permissions(files().at(0), fs::perms{0444});
  fs::permissions(folder.path(), fs::perms{0555});
  EXPECT_TRUE(test::passes_in_forked_child([&] {
    constexpr uid_t nobody = 65534;  // Permissions do not bind root.
    ASSERT_TRUE(geteuid() != 0 || seteuid(nobody) == 0);
    write_disk_cache("other", value);
    clear_kernel_cache();
    EXPECT_EQ(read_disk_cache("other"), std::nullopt);
    EXPECT_EQ(read_disk_cache("key"), value);
  }));
  fs::permissions(folder.path(), fs::perms::owner_all);
}

TEST_F(DiskCache, DropsTheLeastRecentlyUsedPastItsLimit) {
  write_disk_cache("used", value);
  const fs::path large = folder.path() / "large.kernel";
  const auto now = fs::file_time_type::clock::now();
  fs::last_write_time(files().at(0), now - std::chrono::hours(2));
  test::write_file(large, "");
  fs::resize_file(large, kernel_cache_status().limit - 100);  // a hole, which takes no space
  fs::last_write_time(large, now - std::chrono::hours(1));
  EXPECT_EQ(read_disk_cache("used"), value);
  write_disk_cache("new", value);
  EXPECT_FALSE(fs::exists(large));
  EXPECT_EQ(kernel_cache_status().entries, 2);
}

TEST_F(DiskCache, DropsWhatAKilledWriterLeftLongAgo) {
  const auto leave = [&](const char* name, int hours_ago) {
    test::write_file(folder.path() / name, "half");
    fs::last_write_time(folder.path() / name, fs::file_time_type::clock::now() - std::chrono::hours(hours_ago));
  };
  leave(".gnomon-1-a.partial", 25);
  leave(".gnomon-2-b.partial", 1);
  leave("theirs.partial", 25);
  write_disk_cache("key", value);
  EXPECT_FALSE(fs::exists(folder.path() / ".gnomon-1-a.partial"));
  EXPECT_TRUE(fs::exists(folder.path() / ".gnomon-2-b.partial"));
  EXPECT_TRUE(fs::exists(folder.path() / "theirs.partial"));
}

TEST_F(DiskCache, GivesWholeValuesWhileOthersWrite) {
  std::vector<std::jthread> threads;
  for (const char letter : {'a', 'b', 'c', 'd'}) {
    threads.emplace_back([letter] {
      for (int i = 0; i < 30; ++i) {
        write_disk_cache("key", std::string(10000 + letter, letter));
        const std::string read = read_disk_cache("key").value_or("missed");
        ASSERT_TRUE(read == std::string(10000 + read[0], read[0])) << read.substr(0, 6);
      }
    });
  }
  threads.clear();
  EXPECT_EQ(files().size(), 1);
}

TEST_F(DiskCache, LivesWhereTheEnvironmentSaysOrNowhere) {
  test::write_file(folder.path() / "file", "");
  for (const std::string& nowhere : {std::string("none"), (folder.path() / "file" / "cache").string()}) {
    const ScopedVariable chosen("GNOMON_CACHE_DIR", nowhere);
    write_disk_cache("key", value);
    EXPECT_EQ(read_disk_cache("key"), std::nullopt);
  }
  const ScopedVariable unset("GNOMON_CACHE_DIR", "");
  const ScopedVariable home("HOME", folder.path());
  const ScopedVariable no_caches("XDG_CACHE_HOME", "");
  EXPECT_EQ(kernel_cache_status().folder, folder.path() / ".cache/gnomon");
  const ScopedVariable caches("XDG_CACHE_HOME", folder.path());
  EXPECT_EQ(kernel_cache_status().folder, folder.path() / "gnomon");
}

}  // namespace
}  // namespace gnomon::cuda
