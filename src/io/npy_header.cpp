#include "io/npy_header.hpp"

#include <bit>
#include <optional>

#include "core/format.hpp"
#include "core/geometry.hpp"
#include "io/python_literal.hpp"

namespace gnomon::npy {
namespace {

constexpr bool is_little_endian = std::endian::native == std::endian::little;
constexpr std::size_t max_rank = 64;  // NumPy's

struct TypeCode {
  std::string_view code;
  Dtype dtype;
};

constexpr auto type_codes = std::to_array<TypeCode>({
    {"b1", Dtype::boolean},
    {"i1", Dtype::int8},
    {"i2", Dtype::int16},
    {"i4", Dtype::int32},
    {"i8", Dtype::int64},
    {"u1", Dtype::uint8},
    {"u2", Dtype::uint16},
    {"u4", Dtype::uint32},
    {"u8", Dtype::uint64},
    {"f2", Dtype::float16},
    {"f4", Dtype::float32},
    {"f8", Dtype::float64},
    {"c8", Dtype::complex64},
    {"c16", Dtype::complex128},
});

[[noreturn]] void refuse_dtype(std::string_view what) {
  fail<FileError>("its dtype is {}; expected bool, an integer, float16 to float64, complex64 or complex128", what);
}

std::string_view kind_of_unsupported(std::string_view code) {
  if (code == "f12" || code == "f16" || code == "c24" || code == "c32") return "long double";
  if (code.starts_with('O')) return "pickled Python objects";
  if (code.starts_with('S') || code.starts_with('U')) return "strings";
  if (code.starts_with('M') || code.starts_with('m')) return "dates or times";
  if (code.starts_with('V')) return "raw bytes, as NumPy saves bfloat16 and FP8";
  return "unknown";
}

Dtype dtype_described(std::string_view descr) {
  const bool has_byte_order = descr.find_first_of("<>=|") == 0;
  const std::string_view code = descr.substr(has_byte_order ? 1 : 0);
  const auto* found = std::ranges::find(type_codes, code, &TypeCode::code);
  if (found == type_codes.end()) refuse_dtype(text("{} ({})", io::excerpt(descr), kind_of_unsupported(code)));
  return found->dtype;
}

std::string descr_of(Dtype dtype) {
  const auto* found = std::ranges::find(type_codes, dtype, &TypeCode::dtype);
  if (found == type_codes.end()) {
    fail<TypeError>("npy::write: the array holds {}, which the format lacks; convert it to a wider dtype", dtype);
  }
  const char byte_order = is_little_endian ? '<' : '>';
  return text("{}{}", size_of(dtype) == 1 ? '|' : byte_order, found->code);
}

struct Fields {
  std::optional<std::string_view> descr;
  std::optional<bool> fortran_order;
  std::optional<Dims> shape;
};

Fields parse_fields(std::string_view dictionary) {
  io::PythonLiteral literal(dictionary);
  Fields fields;
  literal.read_dict([&](std::string_view key) {
    if (key == "descr" && !fields.descr) {
      if (literal.skip("[") || literal.skip("(")) refuse_dtype("structured");
      fields.descr = literal.read_string();
    } else if (key == "fortran_order" && !fields.fortran_order) {
      fields.fortran_order = literal.read_bool();
    } else if (key == "shape" && !fields.shape) {
      fields.shape = literal.read_integer_tuple();
    } else {
      fail<FileError>("its header has the key {}; expected descr, fortran_order and shape, once each",
                      io::excerpt(key));
    }
  });
  literal.read_end();
  return fields;
}

template <class T>
T required(const std::optional<T>& field, std::string_view key) {
  if (!field) fail<FileError>("its header lacks the key '{}'", key);
  return *field;
}

}  // namespace

Header parse_header(std::string_view dictionary) {
  // The added byte pushes the newline into the data, so every value would be wrong.
  if (dictionary.ends_with('\r')) fail<FileError>("its line endings were converted, as by a transfer in text mode");
  const Fields fields = parse_fields(dictionary);
  const std::string_view descr = required(fields.descr, "descr");
  const Dims shape = required(fields.shape, "shape");
  if (shape.size() > max_rank) fail<FileError>("its shape has {} axes; expected at most {}", shape.size(), max_rank);

  Dims order = all_axes(static_cast<int>(shape.size()));
  if (required(fields.fortran_order, "fortran_order")) std::ranges::reverse(order);
  return {.spec = Spec::ordered(dtype_described(descr), shape, order),
          .swapped = descr.starts_with(is_little_endian ? '>' : '<')};
}

std::string format_header(Dtype dtype, const Dims& shape, bool fortran_order) {
  if (shape.size() > max_rank) {
    fail<ValueError>("npy::write: the array has {} axes; expected at most {}", shape.size(), max_rank);
  }
  std::string dictionary = text("{{'descr': '{}', 'fortran_order': {}, 'shape': {}, }}", descr_of(dtype),
                                fortran_order ? "True" : "False", shape);
  constexpr std::size_t data_alignment = 64;
  constexpr std::size_t version_and_length = 4;
  const std::size_t unpadded = magic.size() + version_and_length + dictionary.size() + 1;
  dictionary.append((data_alignment - unpadded % data_alignment) % data_alignment, ' ');
  dictionary += '\n';

  // Version 1.0's two bytes of length are ample for max_rank extents.
  std::string header(magic);
  header += {1, 0, static_cast<char>(dictionary.size() % 256), static_cast<char>(dictionary.size() / 256)};
  return header + dictionary;
}

}  // namespace gnomon::npy
