#pragma once

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <gnomon/npy.hpp>
#include <sstream>

#include "support/devices.hpp"

namespace gnomon::test {

/// A folder that lasts as long as this object.
class ScratchFolder {
 public:
  ScratchFolder() { std::filesystem::create_directories(folder_); }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

  [[nodiscard]] std::string path(const std::string& name) const { return folder_ / name; }
  [[nodiscard]] std::string file_of(const std::string& content) const {
    std::ofstream(path("made.npy"), std::ios::binary) << content;
    return path("made.npy");
  }

 private:
  std::filesystem::path folder_ = ::testing::TempDir() + "gnomon-io-" + std::to_string(getpid());
};

inline std::string content_of(const std::string& path) {
  std::ostringstream content;
  content << std::ifstream(path, std::ios::binary).rdbuf();
  return content.str();
}

/// The values in C order.
template <class T = double>
std::vector<T> values_of(const ConstView& array) {
  std::vector<T> values(static_cast<std::size_t>(array.size()));
  copy(Context::cpu(), array, view(values, array.shape()));
  return values;
}

}  // namespace gnomon::test
