#pragma once

// Changes to the process and the file system that end with their scope.

#include <filesystem>
#include <functional>
#include <optional>
#include <string>

namespace gnomon::test {

class ScopedVariable {
 public:
  /// An empty value counts as unset.
  ScopedVariable(const char* name, const std::string& value);
  ScopedVariable(const ScopedVariable&) = delete;
  ScopedVariable& operator=(const ScopedVariable&) = delete;
  ~ScopedVariable();

 private:
  const char* name_;
  std::optional<std::string> before_;
};

class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

std::string read_file(const std::filesystem::path& path);
void write_file(const std::filesystem::path& path, const std::string& contents);

/// Runs `checks` in a forked child. False if an expectation fails there, or if the child throws, crashes or hangs.
bool passes_in_forked_child(const std::function<void()>& checks);

/// Runs `checks` in a new run of the test program, for what a process does once. The test's earlier lines run there
/// too.
void expect_in_new_process(const std::function<void()>& checks);

}  // namespace gnomon::test
