#include <zlib.h>

#include <gnomon/sparse/picture.hpp>

#include "core/format.hpp"
#include "core/os.hpp"

namespace gnomon::sparse {
namespace {

std::string big_endian(std::uint64_t number) {
  std::string bytes;
  for (int shift = 24; shift >= 0; shift -= 8) bytes += static_cast<char>(number >> shift);
  return bytes;
}

std::string chunk(const char* type, const std::string& data) {
  const std::string body = type + data;
  return big_endian(data.size()) + body +
         big_endian(crc32_z(0, reinterpret_cast<const Bytef*>(body.data()), body.size()));
}

}  // namespace

void write_png(const std::string& path, const ConstView& picture) {
  const Dims& shape = picture.shape();
  if (picture.dtype() != Dtype::uint8) fail<TypeError>("write_png: the picture is {}; expected uint8", picture.dtype());
  if (shape.size() != 3 || shape[2] != 3 || picture.size() == 0 || picture.size() > 1 << 30)
    fail<ValueError>("write_png: the picture has shape {}; expected (rows, columns, 3), of at most 2^30 bytes", shape);
  // Each row begins with the number of its filter: zero, for none.
  const std::int64_t stride = 1 + 3 * shape[1];
  std::vector<Bytef> rows(shape[0] * stride);
  copy(Context::on(picture.device()), picture, view(rows.data() + 1, shape, {stride, 3, 1}));
  uLongf size = compressBound(rows.size());
  std::string packed(size, '\0');
  if (compress(reinterpret_cast<Bytef*>(packed.data()), &size, rows.data(), rows.size()) != Z_OK)
    fail<MemoryError>("write_png: there is no room to compress the picture");
  packed.resize(size);
  const std::string eight_bit_colour{8, 2, 0, 0, 0};
  const std::string bytes = "\x89PNG\r\n\x1a\n" +
                            chunk("IHDR", big_endian(shape[1]) + big_endian(shape[0]) + eight_bit_colour) +
                            chunk("IDAT", packed) + chunk("IEND", "");
  os::write_atomically(path, true,
                       [&](std::FILE* file) { static_cast<void>(std::fwrite(bytes.data(), 1, bytes.size(), file)); });
}

}  // namespace gnomon::sparse
