#pragma once

#include "io/input_file.hpp"

struct z_stream_s;

namespace gnomon::io {

/// A file's bytes, inflated if it is gzip. Failures are as InputFile's.
class InflatedFile {
 public:
  explicit InflatedFile(const std::string& path);

  /// Returns how many bytes came: fewer than `bytes`, which is under 2^32, only at the end.
  std::size_t read(char* destination, std::size_t bytes);
  /// The most that the whole file can give, if its size is known.
  [[nodiscard]] std::optional<std::size_t> most_bytes() const { return most_bytes_; }

  /// True for a regular file that is not gzip.
  [[nodiscard]] bool is_plain() const { return most_bytes_ && !stream_; }

 private:
  InputFile file_;
  std::optional<std::size_t> most_bytes_;
  std::string unread_;
  std::shared_ptr<z_stream_s> stream_;
  bool is_inside_member_ = true;
};

/// One gzip member. Several, one after another, are a gzip file too.
std::string deflated(std::string_view bytes);

}  // namespace gnomon::io
