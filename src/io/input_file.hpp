#pragma once

#include <cstdio>
#include <memory>
#include <optional>
#include <string>

namespace gnomon::io {

/// A file or a pipe, read once from its start. Failures throw FileError with the cause, for the caller to add the name.
class InputFile {
 public:
  explicit InputFile(const std::string& path);

  /// Returns how many bytes came: fewer than `bytes` only at the end.
  std::size_t read(void* destination, std::size_t bytes);
  std::string read(std::size_t bytes);
  /// Unknown for a pipe.
  [[nodiscard]] std::optional<std::size_t> bytes_left() const { return bytes_left_; }

 private:
  struct Closer {
    void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
  };

  std::unique_ptr<std::FILE, Closer> file_;
  std::optional<std::size_t> bytes_left_;
};

}  // namespace gnomon::io
