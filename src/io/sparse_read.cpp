#include <gnomon/sparse/files.hpp>

#include "core/format.hpp"
#include "io/entry_lines.hpp"

namespace gnomon {
namespace io {

std::string lower_case(std::string_view word) {
  std::string lower(word);
  for (char& letter : lower) letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
  return lower;
}

bool names_frostt(const std::string& path) {
  const std::string name = lower_case(path);
  return name.ends_with(".tns") || name.ends_with(".tns.gz");
}

}  // namespace io

sparse::Tensor sparse::read(const std::string& path, int threads) {
  const Context context = Context::cpu(threads);
  try {
    io::TextFile file(path);
    return (io::names_frostt(path) ? io::read_frostt : io::read_matrix_market)(context, file);
  } catch (const FileError& error) {
    fail<FileError>("cannot read {}: {}", path, error.what());
  }
}

}  // namespace gnomon
