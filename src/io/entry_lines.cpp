#include "io/entry_lines.hpp"

#include <bit>

#include "core/log.hpp"
#include "core/thread_pool.hpp"
#include "io/numbers.hpp"

namespace gnomon::io {
namespace {

constexpr std::uint64_t sign_bit = std::uint64_t{1} << 63;

/// What the lines before a piece have settled.
struct Progress {
  std::int64_t entries = 0;
  /// 1 if they have an entry below the diagonal, and 2 if above.
  int triangles = 0;
};

/// Parses whole lines, and stops at the first that is wrong. Each has cache lines of its own.
class alignas(128) Piece {
 public:
  Piece(std::string_view lines, const EntryForm& form, Progress before) : text(lines), progress(before), form_(form) {}

  /// It reuses the memory of `room`.
  Entries parse(Entries room) {
    entries_ = {std::move(room.indices), std::move(room.values)};
    entries_.indices.clear();
    entries_.values.clear();
    for (const char* at = text.begin(); at < text.end(); ++lines_parsed) {
      at = past_blanks(at);
      if (!ends_entry(*at)) at = parse_entry(at);
      if (at == nullptr) break;
      while (!is_line_end(*at)) ++at;
      at = past_line_end(at, text.end());
    }
    return std::move(entries_);
  }

  std::string_view text;
  Progress progress;
  std::int64_t lines_parsed = 0;
  std::optional<std::int64_t> first_overflow;
  std::string fault;

 private:
  static const char* past_blanks(const char* at) {
    while (is_blank(*at)) ++at;
    return at;
  }
  [[nodiscard]] bool ends_entry(char letter) const { return is_line_end(letter) || letter == form_.comment; }
  [[nodiscard]] bool ends_number(const char* past) const {
    return past != nullptr && (ends_word(*past) || *past == form_.comment);
  }

  const char* refuse(std::string cause) {
    fault = std::move(cause);
    return nullptr;
  }

  const char* refuse_word(const char* at, std::string_view expected) {
    const std::string word =
        ends_entry(*at) ? "the end of the line" : quoted({at, std::find_if(at, text.end(), ends_word)});
    return refuse(gnomon::text("expected {}, but found {}", expected, word));
  }

  const char* parse_entry(const char* at) {
    if (progress.entries++ == form_.count)
      return refuse(gnomon::text("there are more entries than the {} declared", *form_.count));
    for (const std::int64_t extent : form_.extents) {
      std::int64_t index = 0;
      const char* past = parse_index(at, text.end(), index);
      if (!ends_number(past) || index < 1 || index > extent)
        return refuse_word(at, gnomon::text("an index from 1 to {}", extent));
      entries_.indices.push_back(index - 1);
      at = past_blanks(past);
    }
    if (!form_.dtype) entries_.values.push_back(std::bit_cast<std::uint64_t>(1.0));
    if (form_.dtype) at = parse_value(at);
    if (at != nullptr && form_.dtype == Dtype::complex128) at = parse_value(at);
    if (at == nullptr) return nullptr;
    if (!ends_entry(*at)) return refuse_word(at, "the end of the line");
    ++entries_.count;
    return form_.symmetry == Symmetry::general || mirror() ? at : nullptr;
  }

  const char* parse_value(const char* at) {
    std::uint64_t& bits = entries_.values.emplace_back();
    const char* past = nullptr;
    const char* expected = "a number";
    if (form_.dtype == Dtype::int64) {
      std::int64_t value = 0;
      past = parse_integer(at, text.end(), value);
      bits = static_cast<std::uint64_t>(value);
      expected = "an integer within int64's range, as the header says";
    } else if (form_.dtype == Dtype::uint64) {
      past = parse_integer(at, text.end(), bits);
      expected = "an integer within uint64's range, as the header says";
    } else {
      double value = 0;
      past = parse_real(at, text.end(), value);
      bits = std::bit_cast<std::uint64_t>(value);
      if (std::isinf(value) && past != nullptr && past[-1] <= '9' && !first_overflow) first_overflow = lines_parsed;
    }
    return ends_number(past) ? past_blanks(past) : refuse_word(at, expected);
  }

  bool mirror() {
    const std::int64_t below = entries_.indices.end()[-2] - entries_.indices.back();
    progress.triangles |= below > 0 ? 1 : below < 0 ? 2 : 0;
    const char* cause = progress.triangles == 3
                            ? "there are entries on both sides of the diagonal, but the header calls for one triangle"
                            : add_mirror(entries_, form_.symmetry, form_.dtype.value_or(Dtype::float64));
    if (cause != nullptr) fault = cause;
    return cause == nullptr;
  }

  const EntryForm& form_;
  Entries entries_;
};

std::vector<Piece> pieces_of(std::string_view lines, const EntryForm& form) {
  constexpr std::size_t piece_bytes = 1 << 19;
  std::vector<Piece> pieces;
  while (!lines.empty()) {
    const char* end = std::find_if(lines.begin() + std::min(piece_bytes, lines.size() - 1), lines.end(), is_line_end);
    const std::size_t size = past_line_end(end, lines.end()) - lines.begin();
    pieces.emplace_back(lines.substr(0, size), form, Progress{});
    lines.remove_prefix(size);
  }
  return pieces;
}

}  // namespace

const char* add_mirror(Entries& entries, Symmetry symmetry, Dtype dtype) {
  const std::int64_t row = entries.indices.end()[-2];
  const std::int64_t column = entries.indices.back();
  const bool complex = dtype == Dtype::complex128;
  std::uint64_t real = entries.values.end()[complex ? -2 : -1];
  std::uint64_t imaginary = complex ? entries.values.back() : 0;
  const bool is_imaginary = (imaginary & ~sign_bit) != 0;
  if (row == column) {
    if (symmetry == Symmetry::skew && (is_imaginary || (is_floating(dtype) ? real & ~sign_bit : real) != 0))
      return "a skew-symmetric matrix has zeros on its diagonal, but this entry is not zero";
    return symmetry == Symmetry::hermitian && is_imaginary
               ? "a Hermitian matrix has a real diagonal, but this entry has an imaginary part"
               : nullptr;
  }
  if (symmetry == Symmetry::skew) {
    if (dtype == Dtype::uint64 ? real != 0 : dtype == Dtype::int64 && real == sign_bit)
      return "the negative of this integer is out of range";
    real = is_floating(dtype) ? real ^ sign_bit : 0 - real;
  }
  if (symmetry != Symmetry::symmetric) imaginary ^= sign_bit;
  entries.indices.insert(entries.indices.end(), {column, row});
  entries.values.push_back(real);
  if (complex) entries.values.push_back(imaginary);
  ++entries.count;
  return nullptr;
}

void read_entries(TextFile& file, const EntryForm& form, int threads,
                  const std::function<void(std::span<Entries>)>& take) {
  // Their memory serves every block.
  std::vector<Entries> parts;
  Progress progress;
  bool has_warned = false;
  for (std::string_view lines = file.lines(); !lines.empty(); lines = file.lines()) {
    std::vector<Piece> pieces = pieces_of(lines, form);
    parts.resize(std::max(parts.size(), pieces.size()));
    parallel_for(threads, std::ssize(pieces), 1, [&](std::int64_t begin, std::int64_t end, int) {
      for (std::int64_t i = begin; i < end; ++i) parts[i] = pieces[i].parse(std::move(parts[i]));
    });
    for (const Piece& piece : pieces) {
      const Progress after{progress.entries + piece.progress.entries, progress.triangles | piece.progress.triangles};
      if (!piece.fault.empty() || after.entries > form.count.value_or(after.entries) || after.triangles == 3) {
        // With what came before, it finds the first line that is wrong.
        Piece again(piece.text, form, progress);
        again.parse({});
        fail_at_line(file.line() + again.lines_parsed, again.fault);
      }
      progress = after;
      if (piece.first_overflow && !std::exchange(has_warned, true))
        warn(text("read: line {} has a number past the range of float64, which is read as infinity",
                  file.line() + *piece.first_overflow));
      file.take(piece.text.size(), piece.lines_parsed);
    }
    take(std::span(parts).first(pieces.size()));
  }
  if (progress.entries < form.count.value_or(0))
    fail_at_line(file.line() - 1, text("the file ends after {} of its {} entries; it may be truncated",
                                       progress.entries, form.count.value_or(0)));
}

std::int64_t parse_size(std::string_view word, std::int64_t line, std::int64_t most) {
  std::int64_t size = 0;
  if (parse_integer(word.begin(), word.end(), size) != word.end() || size < 0 || size > most)
    fail_at_line(line, text("expected a size from 0 to the limit of {}, but found {}", most, quoted(word)));
  return size;
}

std::int64_t require_room(const TextFile& file, double lines, std::size_t numbers, std::int64_t line) {
  const auto most = static_cast<double>(file.most_bytes().value_or(std::size_t{1} << 50));
  if (2 * lines * static_cast<double>(numbers) > most + 1)
    fail_at_line(line, text("it declares {:.0f} entries, more than the file can hold; it may be truncated", lines));
  return file.is_plain() ? static_cast<std::int64_t>(lines) : 0;
}

}  // namespace gnomon::io
