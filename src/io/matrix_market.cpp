// Reads the header of a Matrix Market file, and then its body.

#include "core/format.hpp"
#include "io/collector.hpp"

namespace gnomon::io {
namespace {

struct Banner {
  bool is_vector;
  bool is_array;
  std::optional<Dtype> dtype;
  Symmetry symmetry;

  /// That an array lists.
  [[nodiscard]] std::int64_t first_row(std::int64_t column) const {
    return symmetry == Symmetry::general ? 0 : column + (symmetry == Symmetry::skew ? 1 : 0);
  }
};

std::size_t choice(std::string_view word, std::initializer_list<std::string_view> choices, std::int64_t line) {
  const auto* found = std::ranges::find(choices, lower_case(word));
  if (found != choices.end()) return found - choices.begin();
  std::string all;
  for (const std::string_view each : choices) all += text("{}{}", all.empty() ? "" : ", ", each);
  fail_at_line(line, text("the banner has {}; expected one of {}", quoted(word), all));
}

/// The words of the next line that has any, and is no comment unless that is wanted.
std::vector<std::string_view> next_words(TextFile& file, bool takes_comment, const char* what) {
  for (; const auto words = file.peek_words(); file.take_line()) {
    if (!words->empty() && (takes_comment || !words->front().starts_with('%'))) return *words;
  }
  fail_at_line(file.line(), text("the file ends before {}", what));
}

Banner read_banner(TextFile& file) {
  const std::vector<std::string_view> words = next_words(file, true, "its banner");
  const std::int64_t line = file.line();
  const std::string first = lower_case(words[0]);
  if (first != "%%matrixmarket" && first != "%matrixmarket") {
    fail_at_line(line, text("expected a banner such as '%%MatrixMarket matrix coordinate real general', but found {}",
                            quoted(words[0])));
  }
  if (words.size() != 5)
    fail_at_line(line, "expected four words after %%MatrixMarket, such as 'matrix coordinate real general'");
  constexpr std::array<std::optional<Dtype>, 6> dtypes{Dtype::float64, Dtype::complex128, Dtype::int64,
                                                       std::nullopt,   Dtype::float64,    Dtype::uint64};
  const Banner banner{
      choice(words[1], {"matrix", "vector"}, line) == 1, choice(words[2], {"coordinate", "array"}, line) == 1,
      dtypes.at(choice(words[3], {"real", "complex", "integer", "pattern", "double", "unsigned-integer"}, line)),
      static_cast<Symmetry>(choice(words[4], {"general", "symmetric", "skew-symmetric", "hermitian"}, line))};
  if (banner.is_array && !banner.dtype) fail_at_line(line, "an array cannot be a pattern");
  file.take_line();
  return banner;
}

/// An array lists its columns in order, or with symmetry those of its lower triangle. Its zeros are dropped.
/// `row` and `column` are those of the next value.
void place_values(std::span<Entries> parts, const Dims& shape, const Banner& banner, std::int64_t& row,
                  std::int64_t& column) {
  const Dtype dtype = banner.dtype.value();
  const std::size_t words = size_of(dtype) / 8;

  for (Entries& part : parts) {
    const Entries listed = std::exchange(part, {});
    for (auto value = listed.values.begin(); value != listed.values.end();
         value += static_cast<std::ptrdiff_t>(words)) {
      if ((value[0] | value[static_cast<std::ptrdiff_t>(words) - 1]) != 0) {
        part.indices.push_back(row);
        if (!banner.is_vector) part.indices.push_back(column);
        std::copy_n(value, words, std::back_inserter(part.values));
        ++part.count;
        const char* fault = banner.symmetry == Symmetry::general ? nullptr : add_mirror(part, banner.symmetry, dtype);
        if (fault != nullptr) fail<FileError>("the line for row {} and column {}: {}", row + 1, column + 1, fault);
      }
      if (++row == shape[0]) row = banner.first_row(++column);
    }
  }
}

}  // namespace

sparse::Tensor read_matrix_market(const Context& context, TextFile& file) {
  const Banner banner = read_banner(file);
  std::vector<std::string_view> words = next_words(file, false, "its sizes");
  words.erase(std::ranges::find_if(words, [](std::string_view word) { return word.starts_with('%'); }), words.end());
  const std::int64_t line = file.line();
  const std::size_t rank = banner.is_vector ? 1 : 2;
  if (words.size() != rank + (banner.is_array ? 0 : 1)) {
    fail_at_line(line,
                 text("expected {}{}, but found {} words", banner.is_vector ? "the length" : "the rows, the columns",
                      banner.is_array ? "" : " and the number of entries", words.size()));
  }
  Dims shape;
  for (std::size_t axis = 0; axis < rank; ++axis) shape.push_back(parse_size(words[axis], line));
  if (banner.symmetry != Symmetry::general && (banner.is_vector || shape[0] != shape[1]))
    fail_at_line(line, text("the shape is {}, but only a square matrix has symmetry", shape));

  const Dtype dtype = banner.dtype.value_or(Dtype::float64);
  EntryForm form{.extents = banner.is_array ? Dims{} : shape, .dtype = banner.dtype, .comment = '%'};
  const auto height = static_cast<double>(shape[0]);
  double count = banner.is_vector ? height : height * static_cast<double>(shape.back());
  if (!banner.is_array) {
    count = static_cast<double>(parse_size(words.back(), line));
    form.symmetry = banner.symmetry;
  } else if (banner.symmetry != Symmetry::general) {
    count = (count + (banner.symmetry == Symmetry::skew ? -height : height)) / 2;
  }
  const std::int64_t room =
      require_room(file, count, form.extents.size() + (banner.dtype ? size_of(dtype) / 8 : 0), line);
  form.count = static_cast<std::int64_t>(count);
  file.take_line();
  Collector collector(context, shape, dtype, banner.symmetry == Symmetry::general ? room : 2 * room);
  std::int64_t column = 0;
  std::int64_t row = banner.first_row(0);
  read_entries(file, form, context.threads(), [&](std::span<Entries> parts) {
    if (banner.is_array) place_values(parts, shape, banner, row, column);
    collector.append(parts);
  });
  return collector.finish(shape);
}

}  // namespace gnomon::io
