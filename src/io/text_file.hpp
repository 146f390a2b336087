#pragma once

#include <vector>

#include "io/gzip.hpp"

namespace gnomon::io {

inline bool is_line_end(char letter) { return letter == '\n' || letter == '\r'; }
inline bool is_blank(char letter) { return letter == ' ' || letter == '\t' || letter == '\f' || letter == '\v'; }

/// Past the line end at `at`, which may be a CR and an LF.
inline const char* past_line_end(const char* at, const char* end) {
  return at + (at + 1 < end && at[0] == '\r' && at[1] == '\n' ? 2 : 1);
}

/// Throws FileError.
[[noreturn]] void fail_at_line(std::int64_t line, std::string_view cause);

/// A token for a message: in quotes, cut short, and with what cannot be printed in hexadecimal.
std::string quoted(std::string_view token);

/// Text with any line ends, in ASCII, UTF-8 or, after its byte order mark, UTF-16.
class TextFile {
 public:
  static constexpr std::size_t longest_line = 1 << 20;

  explicit TextFile(const std::string& path);

  /// Whole lines that have not been taken, each with its end. It is empty only at the end of the file.
  std::string_view lines();
  /// Takes the first `bytes` of those, which hold `count` lines.
  void take(std::size_t bytes, std::int64_t count);

  /// The words of the next line, which stays untaken. They last until the next call of anything but `take_line`.
  std::optional<std::vector<std::string_view>> peek_words();
  void take_line();

  /// Of the first line not taken, from 1.
  [[nodiscard]] std::int64_t line() const { return line_; }
  [[nodiscard]] std::optional<std::size_t> most_bytes() const { return file_.most_bytes(); }

  [[nodiscard]] bool is_plain() const { return file_.is_plain(); }

 private:
  void refill();
  std::size_t read_letters(char* destination, std::size_t bytes);

  InflatedFile file_;
  std::string buffer_;
  /// Whole lines are from `begin_` to `whole_`, and a part of the next goes on to `end_`.
  std::size_t begin_ = 0;
  std::size_t whole_ = 0;
  std::size_t end_ = 0;
  bool has_ended_ = false;
  /// For UTF-16, which byte of each two is the low one.
  std::optional<int> low_byte_;
  std::int64_t line_ = 1;
};

}  // namespace gnomon::io
