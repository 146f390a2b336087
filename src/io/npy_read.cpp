#include <deque>
#include <gnomon/npy.hpp>
#include <span>

#include "core/format.hpp"
#include "core/log.hpp"
#include "io/input_file.hpp"
#include "io/npy_header.hpp"
#include "io/python_literal.hpp"

namespace gnomon::npy {
namespace {

void require_magic(io::InputFile& file) {
  const std::string start = file.read(magic.size());
  if (start == magic) return;
  if (start.empty()) fail<FileError>("it is empty");
  if (start.starts_with("PK\3\4") || start.starts_with("PK\5\6")) {
    fail<FileError>("it is a zip archive, as .npz files are; expected one .npy file, which unzip can take out of it");
  }
  if (start.starts_with("\x1f\x8b")) fail<FileError>("it is compressed with gzip; expected a plain .npy file");
  fail<FileError>("it is not a .npy file: it begins with {}; expected {}", io::excerpt(start), io::excerpt(magic));
}

std::string read_header_part(io::InputFile& file, std::size_t bytes) {
  std::string part = file.read(bytes);
  if (part.size() < bytes) fail<FileError>("it is truncated: it ends inside its header");
  return part;
}

Header read_header(io::InputFile& file) {
  require_magic(file);
  const std::string version = read_header_part(file, 2);
  const int major = static_cast<unsigned char>(version[0]);
  const int minor = static_cast<unsigned char>(version[1]);
  if (major < 1 || major > 3 || minor != 0) {
    fail<FileError>("its format version is {}.{}; expected 1.0, 2.0 or 3.0", major, minor);
  }

  const std::string little_endian = read_header_part(file, major == 1 ? 2 : 4);
  std::size_t length = 0;
  for (std::size_t i = little_endian.size(); i-- > 0;) {
    length = length * 256 + static_cast<unsigned char>(little_endian[i]);
  }
  constexpr std::size_t max_length = std::size_t{1} << 20;
  if (length > max_length) fail<FileError>("its header claims {} bytes; expected at most {}", length, max_length);
  return parse_header(read_header_part(file, length));
}

void require_whole(const Spec& spec, std::size_t bytes_present) {
  if (bytes_present >= spec.bytes()) return;
  fail<FileError>("it is truncated: {} of shape {} takes {} bytes, but {} follow the header", spec.dtype, spec.shape,
                  spec.bytes(), bytes_present);
}

/// A pipe's length is known only at its end, so memory is taken as the data comes and not on the header's word.
Array read_from_pipe(io::InputFile& pipe, const Spec& spec) {
  constexpr std::size_t piece_bytes = std::size_t{1} << 20;
  std::deque<std::string> pieces;
  for (std::size_t arrived = 0; arrived < spec.bytes(); arrived += pieces.back().size()) {
    pieces.push_back(pipe.read(std::min(piece_bytes, spec.bytes() - arrived)));
    if (pieces.back().empty()) require_whole(spec, arrived);
  }
  Array array = empty(Context::cpu(), spec);
  for (auto* next = static_cast<char*>(array.data()); !pieces.empty(); pieces.pop_front()) {
    next = std::ranges::copy(pieces.front(), next).out;
  }
  return array;
}

Array read_elements(io::InputFile& file, const Spec& spec) {
  const std::optional<std::size_t> bytes_left = file.bytes_left();
  if (!bytes_left) return read_from_pipe(file, spec);
  require_whole(spec, *bytes_left);
  Array array = empty(Context::cpu(), spec);
  require_whole(spec, file.read(array.data(), spec.bytes()));
  return array;
}

template <std::size_t Width>
void reverse_each_word(std::span<std::uint8_t> bytes) {
  for (std::size_t at = 0; at < bytes.size(); at += Width) std::ranges::reverse(bytes.subspan(at).first<Width>());
}

void make_native(const Header& header, const View& array) {
  const std::span bytes(static_cast<std::uint8_t*>(array.data()), array.spec().bytes());
  const std::size_t word = size_of(real_dtype(array.dtype()));
  if (header.swapped && word == 2) reverse_each_word<2>(bytes);
  if (header.swapped && word == 4) reverse_each_word<4>(bytes);
  if (header.swapped && word == 8) reverse_each_word<8>(bytes);
  if (array.dtype() == Dtype::boolean) {
    // To NumPy any other byte is true as well; to C++ it is undefined.
    for (std::uint8_t& byte : bytes) byte = byte == 0 ? 0 : 1;
  }
}

}  // namespace

Array read(const std::string& path) {
  try {
    io::InputFile file(path);
    const Header header = read_header(file);
    Array array = read_elements(file, header.spec);
    make_native(header, array);
    if (const std::size_t extra = file.bytes_left().value_or(0); extra > 0) {
      warn(text("{} has {} more bytes after its first array, which were not read", path, extra));
    }
    return array;
  } catch (const MemoryError& error) {
    fail<MemoryError>("cannot read {}: {}", path, error.what());
  } catch (const Error& error) {
    fail<FileError>("cannot read {}: {}", path, error.what());
  }
}

}  // namespace gnomon::npy
