#include <charconv>
#include <gnomon/sparse/files.hpp>

#include "core/format.hpp"
#include "core/geometry.hpp"
#include "core/os.hpp"
#include "core/thread_pool.hpp"
#include "io/entry_lines.hpp"

namespace gnomon::sparse {
namespace {

/// The type that is written, which holds every value exactly, and its word in a header.
std::pair<Dtype, const char*> field_for(Dtype dtype) {
  if (is_floating(dtype))
    return is_complex(dtype) ? std::pair(Dtype::complex128, "complex") : std::pair(Dtype::float64, "real");
  return dtype == Dtype::uint64 ? std::pair(dtype, "unsigned-integer") : std::pair(Dtype::int64, "integer");
}

std::string header_for(const std::string& path, const Tensor& tensor, const char* field) {
  std::string sizes;
  for (const std::int64_t extent : tensor.shape()) sizes += text("{}{}", sizes.empty() ? "" : " ", extent);
  if (io::names_frostt(path))
    return text("# gnomon version 1 field {} entries {} shape {}\n", field, tensor.stored(), sizes);
  return text("%%MatrixMarket {} coordinate {} general\n{} {}\n", tensor.shape().size() == 1 ? "vector" : "matrix",
              field, sizes, tensor.stored());
}

/// Each number has the fewest digits that read back as itself.
std::string lines_of(const Tensor& tensor, std::int64_t begin, std::int64_t end) {
  std::vector<const std::int64_t*> columns(tensor.shape().size());
  for (int level = 0; level < std::ssize(columns); ++level)
    columns[level] = tensor.coordinates(level).value().data<std::int64_t>();
  constexpr std::size_t longest_number = 32;
  std::string lines((end - begin) * (columns.size() + 2) * longest_number, '\0');
  char* at = lines.data();
  const auto put = [&](auto number) {
    at = std::to_chars(at, at + longest_number, number).ptr;
    *at++ = ' ';
  };
  const Dtype dtype = tensor.dtype();
  const void* values = tensor.values().data();
  const std::int64_t reals = dtype == Dtype::complex128 ? 2 : dtype == Dtype::float64 ? 1 : 0;
  for (std::int64_t i = begin; i < end; ++i) {
    for (const std::int64_t* column : columns) put(column[i] + 1);
    if (dtype == Dtype::int64) put(static_cast<const std::int64_t*>(values)[i]);
    if (dtype == Dtype::uint64) put(static_cast<const std::uint64_t*>(values)[i]);
    for (std::int64_t part = 0; part < reals; ++part) put(static_cast<const double*>(values)[i * reals + part]);
    at[-1] = '\n';
  }
  lines.resize(at - lines.data());
  return lines;
}

}  // namespace

void write(const Context& context, const std::string& path, const Tensor& tensor) {
  const int rank = tensor.format().rank();
  if (rank < 1 || (rank > 2 && !io::names_frostt(path)))
    fail<ValueError>("write: the tensor has shape {}; Matrix Market takes one or two axes, and a .tns file one or more",
                     tensor.shape());
  for (const char* other : {".bz2", ".xz", ".zst", ".zip", ".npz", ".npy"}) {
    if (io::lower_case(path).ends_with(other))
      fail<ValueError>("write: the name ends in {}, but the file would be text, plain or with gzip", other);
  }
  const auto [dtype, field] = field_for(tensor.dtype());
  Tensor listed = convert(context, tensor, formats::coo(rank), {.index_dtype = Dtype::int64, .dtype = dtype});
  if (listed.device().is_cuda()) listed = to_host(context, listed);

  const bool deflates = io::lower_case(path).ends_with(".gz");
  const auto packed = [&](const std::string& lines) { return deflates ? io::deflated(lines) : lines; };
  const int threads = context.device().is_cpu() ? context.threads() : default_thread_count();
  constexpr std::int64_t lines_a_piece = 1 << 13;
  const std::int64_t count = listed.stored();
  os::write_atomically(path, true, [&, header = header_for(path, listed, field)](std::FILE* file) {
    // A short write sets the stream's error flag, which write_atomically reports.
    const auto put = [&](const std::string& bytes) {
      static_cast<void>(std::fwrite(bytes.data(), 1, bytes.size(), file));
    };
    put(packed(header));
    for (std::int64_t first = 0; first < count && std::ferror(file) == 0;) {
      std::vector<std::string> pieces(std::min<std::int64_t>(8LL * threads, divide_up(count - first, lines_a_piece)));
      parallel_for(threads, std::ssize(pieces), 1, [&](std::int64_t begin, std::int64_t end, int) {
        for (std::int64_t i = begin; i < end; ++i)
          pieces[i] =
              packed(lines_of(listed, first + i * lines_a_piece, std::min(first + (i + 1) * lines_a_piece, count)));
      });
      std::ranges::for_each(pieces, put);
      first += std::ssize(pieces) * lines_a_piece;
    }
  });
}

}  // namespace gnomon::sparse
