#include "io/gzip.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include "core/format.hpp"

namespace gnomon::io {
namespace {

constexpr int gzip_window = 16 + MAX_WBITS;
constexpr std::size_t most_expansion = 1032;

}  // namespace

InflatedFile::InflatedFile(const std::string& path)
    : file_(path), most_bytes_(file_.bytes_left()), unread_(file_.read(2)) {
  if (unread_ != "\x1f\x8b") return;
  if (most_bytes_) *most_bytes_ *= most_expansion;
  stream_ = {new z_stream{}, [](z_stream* stream) {
               inflateEnd(stream);
               delete stream;
             }};
  if (inflateInit2(stream_.get(), gzip_window) != Z_OK) throw MemoryError("there is no room to inflate a file");
  stream_->next_in = reinterpret_cast<const Bytef*>(unread_.data());
  stream_->avail_in = 2;
}

std::size_t InflatedFile::read(char* destination, std::size_t bytes) {
  if (!stream_) {
    const std::size_t first = unread_.copy(destination, bytes);
    unread_.erase(0, first);
    return first + file_.read(destination + first, bytes - first);
  }
  z_stream& stream = *stream_;
  stream.next_out = reinterpret_cast<Bytef*>(destination);
  stream.avail_out = static_cast<uInt>(bytes);
  while (stream.avail_out > 0) {
    if (stream.avail_in == 0) {
      unread_ = file_.read(1 << 18);
      stream.next_in = reinterpret_cast<const Bytef*>(unread_.data());
      stream.avail_in = static_cast<uInt>(unread_.size());
      if (unread_.empty() && !is_inside_member_) break;
    }
    // Tapes and some archivers pad the file with zeros.
    for (; !is_inside_member_ && stream.avail_in > 0 && *stream.next_in == 0; --stream.avail_in) ++stream.next_in;
    if (!is_inside_member_ && stream.avail_in == 0) continue;
    const int status = inflate(&stream, Z_NO_FLUSH);
    if (status == Z_BUF_ERROR) throw FileError("its gzip data is truncated");
    is_inside_member_ = status != Z_STREAM_END;
    if (status == Z_STREAM_END) inflateReset(&stream);
    if (status != Z_OK && status != Z_STREAM_END)
      fail<FileError>("its gzip data is damaged: {}", stream.msg != nullptr ? stream.msg : zError(status));
  }
  return bytes - stream.avail_out;
}

std::string deflated(std::string_view bytes) {
  z_stream stream{};
  constexpr int memory_level = 8;
  // Digits gain little from the slower levels.
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, gzip_window, memory_level, Z_DEFAULT_STRATEGY) != Z_OK)
    throw MemoryError("there is no room to compress a file");
  const std::unique_ptr<z_stream, int (*)(z_stream*)> owner(&stream, deflateEnd);
  std::string packed(deflateBound(&stream, bytes.size()), '\0');
  stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
  stream.avail_in = static_cast<uInt>(bytes.size());
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = static_cast<uInt>(packed.size());
  if (deflate(&stream, Z_FINISH) != Z_STREAM_END) throw LibraryError("zlib could not compress a file");
  packed.resize(stream.total_out);
  return packed;
}

}  // namespace gnomon::io
