#include "io/python_literal.hpp"

#include <charconv>

#include "core/format.hpp"

namespace gnomon::io {

std::string excerpt(std::string_view bytes) {
  constexpr std::size_t most = 24;
  std::string shown;
  for (const char byte : bytes.substr(0, most)) {
    const bool is_printable = byte >= ' ' && byte <= '~';
    shown += is_printable ? std::string(1, byte) : text("\\x{:02x}", static_cast<unsigned char>(byte));
  }
  return text("'{}'{}", shown, bytes.size() > most ? "..." : "");
}

bool PythonLiteral::skip(std::string_view token) {
  skip_space();
  if (!rest_.starts_with(token)) return false;
  rest_.remove_prefix(token.size());
  return true;
}

void PythonLiteral::read_dict(const std::function<void(std::string_view key)>& read_value) {
  read_items("{", "}", [&] {
    const std::string_view key = read_string();
    require(":");
    read_value(key);
  });
}

std::string_view PythonLiteral::read_string() {
  skip("u");  // Python 2's mark of Unicode
  const std::size_t closing = rest_.find_first_of("'\"") == 0 ? rest_.find(rest_.front(), 1) : std::string_view::npos;
  if (closing == std::string_view::npos) fail_expecting("a quoted string");
  const std::string_view content = rest_.substr(1, closing - 1);
  rest_.remove_prefix(closing + 1);
  return content;
}

bool PythonLiteral::read_bool() {
  if (skip("True")) return true;
  if (skip("False")) return false;
  fail_expecting("True or False");
}

Dims PythonLiteral::read_integer_tuple() {
  Dims values;
  read_items("(", ")", [&] { values.push_back(read_integer()); });
  return values;
}

void PythonLiteral::read_end() {
  skip_space();
  if (!rest_.empty()) fail_expecting("its end");
}

void PythonLiteral::skip_space() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size())); }

void PythonLiteral::require(std::string_view token) {
  if (!skip(token)) fail_expecting(excerpt(token));
}

void PythonLiteral::read_items(std::string_view opening, std::string_view closing,
                               const std::function<void()>& read_item) {
  require(opening);
  while (!skip(closing)) {
    read_item();
    if (skip(",")) continue;
    require(closing);
    return;
  }
}

std::int64_t PythonLiteral::read_integer() {
  skip_space();
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
  if (error != std::errc{}) fail_expecting("an integer below 2^63");
  rest_.remove_prefix(static_cast<std::size_t>(end - rest_.data()));
  skip("L");  // Python 2's mark of a long
  return value;
}

void PythonLiteral::fail_expecting(std::string_view expected) const {
  fail<FileError>("its header is damaged: expected {}, but found {}", expected,
                  rest_.empty() ? "its end" : excerpt(rest_));
}

}  // namespace gnomon::io
