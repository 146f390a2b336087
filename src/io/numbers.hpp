#pragma once

// Numbers in text. Each function reads one at `at`, in a line that has its end, and returns the place past it, or null.

#include <charconv>
#include <cmath>

#include "io/text_file.hpp"

namespace gnomon::io {

inline bool ends_word(char letter) { return is_blank(letter) || is_line_end(letter); }

inline const char* past_plus(const char* at) { return at + (at[0] == '+' && at[1] != '-' ? 1 : 0); }

template <class Integer>
const char* parse_integer(const char* at, const char* end, Integer& value) {
  const auto [past, error] = std::from_chars(past_plus(at), end, value);
  return error == std::errc{} ? past : nullptr;
}

/// The usual index is a few digits.
inline const char* parse_index(const char* at, const char* end, std::int64_t& value) {
  constexpr int safe_digits = 18;
  std::uint64_t sum = 0;
  const char* past = at;
  for (; static_cast<unsigned>(*past - '0') < 10; ++past) sum = 10 * sum + (*past - '0');
  if (past == at || past - at > safe_digits) return parse_integer(at, end, value);
  value = static_cast<std::int64_t>(sum);
  return past;
}

/// For an exponent that Fortran wrote with a D, and for a number that is out of range, which rounds to zero or
/// infinity.
inline const char* parse_unusual_real(const char* at, const char* end, double& value) {
  std::string word(at, std::find_if(at, end, ends_word));
  std::ranges::replace_if(word, [](char letter) { return letter == 'd' || letter == 'D'; }, 'e');
  const auto [past, error] = std::from_chars(word.data(), word.data() + word.size(), value);
  if (error == std::errc::result_out_of_range) {
    const std::size_t length = past - word.data();
    const std::size_t mark = std::min(word.find_first_of("eE"), length);
    double exponent = 0;
    if (mark < length && std::from_chars(past_plus(&word[mark + 1]), past, exponent).ec != std::errc{}) return nullptr;
    const auto point = static_cast<double>(std::min(word.find('.'), mark));
    const bool is_huge = point - static_cast<double>(word.find_first_of("123456789")) + exponent > 0;
    value = std::copysign(is_huge ? HUGE_VAL : 0.0, word[0] == '-' ? -1.0 : 1.0);
  }
  return error == std::errc::invalid_argument ? nullptr : at + (past - word.data());
}

inline const char* parse_real(const char* at, const char* end, double& value) {
  at = past_plus(at);
  const auto [past, error] = std::from_chars(at, end, value);
  return error == std::errc{} && *past != 'd' && *past != 'D' ? past : parse_unusual_real(at, end, value);
}

}  // namespace gnomon::io
