#include "io/input_file.hpp"

#include <cerrno>
#include <filesystem>
#include <gnomon/error.hpp>

namespace gnomon::io {

InputFile::InputFile(const std::string& path) : file_(std::fopen(path.c_str(), "rbe")) {
  if (!file_) throw FileError(std::generic_category().message(errno));
  std::error_code not_regular;
  const std::uintmax_t size = std::filesystem::file_size(path, not_regular);
  if (!not_regular) bytes_left_ = size;
}

std::size_t InputFile::read(void* destination, std::size_t bytes) {
  const std::size_t count = bytes == 0 ? 0 : std::fread(destination, 1, bytes, file_.get());
  if (std::ferror(file_.get()) != 0) throw FileError(std::generic_category().message(errno));
  if (bytes_left_) *bytes_left_ -= std::min(*bytes_left_, count);
  return count;
}

std::string InputFile::read(std::size_t bytes) {
  std::string content(bytes, '\0');
  content.resize(read(content.data(), bytes));
  return content;
}

}  // namespace gnomon::io
