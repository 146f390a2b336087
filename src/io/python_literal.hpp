#pragma once

#include <functional>
#include <gnomon/dims.hpp>
#include <string>
#include <string_view>

namespace gnomon::io {

/// The start of a file's text, quoted and safe to print on one line.
std::string excerpt(std::string_view bytes);

/// Reads the few Python literals that a .npy header holds. Each read throws FileError if something else comes next.
class PythonLiteral {
 public:
  explicit PythonLiteral(std::string_view source) : rest_(source) {}

  /// Passes `token` if it comes next.
  bool skip(std::string_view token);
  /// Calls `read_value` with each key, which must be a string.
  void read_dict(const std::function<void(std::string_view key)>& read_value);
  std::string_view read_string();
  bool read_bool();
  Dims read_integer_tuple();
  void read_end();

 private:
  void skip_space();
  void require(std::string_view token);
  void read_items(std::string_view opening, std::string_view closing, const std::function<void()>& read_item);
  std::int64_t read_integer();
  [[noreturn]] void fail_expecting(std::string_view expected) const;

  std::string_view rest_;
};

}  // namespace gnomon::io
