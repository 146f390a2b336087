#pragma once

// The body of a sparse file: on each line some indices and a value.

#include <gnomon/sparse/tensor.hpp>

#include "io/text_file.hpp"

namespace gnomon::io {

inline constexpr std::int64_t most_extent = std::int64_t{1} << 48;

enum class Symmetry : std::uint8_t { general, symmetric, skew, hermitian };

struct EntryForm {
  /// The most that each index may be, counting from 1. With none, the lines hold only values.
  Dims extents;
  /// float64, complex128, int64 or uint64. With none, each value is 1.0.
  std::optional<Dtype> dtype;
  char comment;
  Symmetry symmetry = Symmetry::general;
  /// How many there must be, if the file says.
  std::optional<std::int64_t> count{};
};

/// Some neighbouring lines' entries, with indices from 0 and values as their bits.
struct Entries {
  std::vector<std::int64_t> indices;
  std::vector<std::uint64_t> values;
  std::int64_t count = 0;
};

/// Reads to the end of the file, and hands over a few parts at a time. With symmetry, an entry off the diagonal gives
/// two.
void read_entries(TextFile& file, const EntryForm& form, int threads,
                  const std::function<void(std::span<Entries>)>& take);

/// Adds the mirror image of the last entry. Returns what is wrong with that entry, or null.
const char* add_mirror(Entries& entries, Symmetry symmetry, Dtype dtype);

/// A size in a header, up to most_extent. Throws FileError.
std::int64_t parse_size(std::string_view word, std::int64_t line, std::int64_t most = most_extent);

/// Throws FileError if the file is too short for so many lines of so many numbers. Returns how many it is safe to make
/// room for.
std::int64_t require_room(const TextFile& file, double lines, std::size_t numbers, std::int64_t line);

sparse::Tensor read_matrix_market(const Context& context, TextFile& file);
sparse::Tensor read_frostt(const Context& context, TextFile& file);

std::string lower_case(std::string_view word);
bool names_frostt(const std::string& path);

}  // namespace gnomon::io
