// Reads a FROSTT file. The format has no header, so we write one as a comment:
// # gnomon version 1 field real entries 7 shape 3 4 5

#include "core/format.hpp"
#include "io/collector.hpp"

namespace gnomon::io {
namespace {

constexpr std::size_t words_before_shape = 9;

void read_header(const TextFile& file, const std::vector<std::string_view>& words, EntryForm& form) {
  const std::int64_t line = file.line();
  if (words[3] != "1") fail_at_line(line, text("it is of version {}; this Gnomon reads version 1", quoted(words[3])));
  if (words.size() <= words_before_shape || words[4] != "field" || words[6] != "entries" || words[8] != "shape")
    fail_at_line(line, "expected a header such as '# gnomon version 1 field real entries 7 shape 3 4 5'");
  constexpr std::array<std::string_view, 4> fields{"real", "complex", "integer", "unsigned-integer"};
  constexpr std::array dtypes{Dtype::float64, Dtype::complex128, Dtype::int64, Dtype::uint64};
  const auto* field = std::ranges::find(fields, words[5]);
  if (field == fields.end())
    fail_at_line(line, text("the field is {}; expected real, complex or integer", quoted(words[5])));
  form.dtype = dtypes.at(field - fields.begin());
  form.count = parse_size(words[7], line);
  form.extents = {};
  for (const std::string_view word : std::span(words).subspan(words_before_shape))
    form.extents.push_back(parse_size(word, line));
  require_room(file, static_cast<double>(*form.count), form.extents.size() + 1, line);
}

}  // namespace

sparse::Tensor read_frostt(const Context& context, TextFile& file) {
  EntryForm form{.extents{}, .dtype = Dtype::float64, .comment = '#'};
  for (; const auto words = file.peek_words(); file.take_line()) {
    if (words->size() > 3 && (*words)[0] == "#" && (*words)[1] == "gnomon" && (*words)[2] == "version")
      read_header(file, *words, form);
    const auto numbers =
        std::ranges::find_if(*words, [](std::string_view word) { return word.starts_with('#'); }) - words->begin();
    if (numbers == 0) continue;
    if (numbers < 2)
      fail_at_line(file.line(), text("expected indices and a value, but found only {}", quoted(words->front())));
    if (!form.count) form.extents = Dims::filled(numbers - 1, most_extent);
    break;
  }
  if (form.extents.empty()) fail_at_line(file.line(), "the file ends before its first entry");
  if (form.extents.size() > sparse::Format::max_levels)
    fail_at_line(file.line(),
                 text("there are {} indices; the limit is {}", form.extents.size(), sparse::Format::max_levels));

  Collector collector(context, form.extents, form.dtype.value(), 0);
  Dims shape = form.count ? form.extents : Dims::filled(form.extents.size(), 0);
  read_entries(file, form, context.threads(), [&](std::span<Entries> parts) {
    for (const Entries& part : parts) {
      for (auto index = part.indices.begin(); index != part.indices.end();) {
        for (std::int64_t& extent : shape) extent = std::max(extent, *index++ + 1);
      }
    }
    collector.append(parts);
  });
  return collector.finish(shape);
}

}  // namespace gnomon::io
