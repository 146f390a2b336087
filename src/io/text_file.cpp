#include "io/text_file.hpp"

#include <utility>

#include "core/format.hpp"

namespace gnomon::io {

void fail_at_line(std::int64_t line, std::string_view cause) { fail<FileError>("line {}: {}", line, cause); }

std::string quoted(std::string_view token) {
  constexpr std::size_t most = 40;
  std::string shown;
  for (const char letter : token.substr(0, most))
    shown +=
        letter >= ' ' && letter <= '~' ? std::string(1, letter) : text("\\x{:02x}", static_cast<unsigned char>(letter));
  return text("'{}{}'", shown, token.size() > most ? "..." : "");
}

TextFile::TextFile(const std::string& path) : file_(path), buffer_(4, '\0') {
  end_ = file_.read(buffer_.data(), 2);
  const std::string_view mark(buffer_.data(), end_);
  if (mark == "\xff\xfe" || mark == "\xfe\xff") {
    low_byte_ = mark[0] == '\xff' ? 0 : 1;
    end_ = 0;
  } else if (mark == "\xef\xbb") {
    end_ += file_.read(&buffer_[2], 1);
    if (buffer_[2] == '\xbf') end_ = 0;
  }
}

std::size_t TextFile::read_letters(char* destination, std::size_t bytes) {
  const std::size_t count = file_.read(destination, bytes);
  has_ended_ = count < bytes;
  if (!low_byte_) return count;
  if (count % 2 != 0) throw FileError("its UTF-16 text is truncated");
  // Only comments may hold more than ASCII.
  for (std::size_t i = 0; i < count; i += 2)
    destination[i / 2] = destination[i + 1 - *low_byte_] == 0 ? destination[i + *low_byte_] : '?';
  return count / 2;
}

void TextFile::refill() {
  constexpr std::size_t least_block = 1 << 14;
  constexpr std::size_t most_block = 1 << 23;
  std::copy(buffer_.data() + begin_, buffer_.data() + end_, buffer_.data());
  end_ -= std::exchange(begin_, 0);
  if (end_ > longest_line) fail_at_line(line_, "it is longer than the limit of 1 MiB");
  const std::size_t block = std::clamp(buffer_.size() / 2 * 16, least_block, most_block);
  buffer_.resize(std::max(buffer_.size(), end_ + block + 1));
  end_ += read_letters(&buffer_[end_], block);
  if (has_ended_ && end_ > 0 && !is_line_end(buffer_[end_ - 1])) buffer_[end_++] = '\n';
  // A last CR may yet have its LF.
  whole_ = end_ - (!has_ended_ && buffer_[end_ - 1] == '\r' ? 1 : 0);
  while (whole_ > 0 && !is_line_end(buffer_[whole_ - 1])) --whole_;
}

std::string_view TextFile::lines() {
  while (begin_ == whole_ && !has_ended_) refill();
  return {buffer_.data() + begin_, whole_ - begin_};
}

void TextFile::take(std::size_t bytes, std::int64_t count) {
  begin_ += bytes;
  line_ += count;
}

std::optional<std::vector<std::string_view>> TextFile::peek_words() {
  const std::string_view all = lines();
  if (all.empty()) return std::nullopt;
  std::vector<std::string_view> words;
  for (const char* at = all.begin(); !is_line_end(*(at = std::find_if_not(at, all.end(), is_blank)));) {
    const char* end = std::find_if(at, all.end(), [](char letter) { return is_blank(letter) || is_line_end(letter); });
    words.emplace_back(std::exchange(at, end), end);
  }
  return words;
}

void TextFile::take_line() {
  const std::string_view all = lines();
  take(past_line_end(std::ranges::find_if(all, is_line_end), all.end()) - all.begin(), 1);
}

}  // namespace gnomon::io
