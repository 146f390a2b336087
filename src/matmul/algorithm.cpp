// Algorithms as text, and what their library says of them.

#include <charconv>
#include <fstream>
#include <sstream>

#include "core/format.hpp"
#include "core/os.hpp"
#include "matmul/providers.hpp"

namespace gnomon::linalg {
namespace {

constexpr const char* format_name = "gnomon-matmul-algorithm";
constexpr int format_version = 1;
constexpr std::size_t most_bytes = 4096;

template <class Algorithm, class Visit>
void for_each_field(Algorithm& algorithm, const Visit& visit) {
  visit("provider", algorithm.provider);
  visit("origin", algorithm.origin);
  visit("types", algorithm.types);
  visit("id", algorithm.id);
  visit("tile", algorithm.tile);
  visit("stages", algorithm.stages);
  visit("cluster_shape", algorithm.cluster_shape);
  visit("split_k", algorithm.split_k);
  visit("reduction_scheme", algorithm.reduction_scheme);
  visit("swizzling", algorithm.swizzling);
  visit("custom_option", algorithm.custom_option);
  visit("inner_shape", algorithm.inner_shape);
}

std::string trimmed(std::string_view words) {
  constexpr const char* blanks = " \t\r";
  const std::size_t first = words.find_first_not_of(blanks);
  return first == std::string_view::npos ? ""
                                         : std::string(words.substr(first, words.find_last_not_of(blanks) + 1 - first));
}

void read(const char* /*name*/, const std::string& words, std::string& value) { value = words; }

void read(const char* name, const std::string& words, int& value) {
  const char* end = words.data() + words.size();
  const auto [stop, error] = std::from_chars(words.data(), end, value);
  if (error != std::errc{} || stop != end)
    fail<ValueError>("the saved algorithm's {} has '{}'; expected an integer", name, words);
}

void read(const char* name, std::string words, Dims& values) {
  std::ranges::replace_if(words, [](char letter) { return letter == '(' || letter == ',' || letter == ')'; }, ' ');
  std::istringstream stream(words);
  for (std::string word; stream >> word;) {
    int value = 0;
    read(name, word, value);
    values.push_back(value);
  }
}

/// Each line that is not blank is a name, an equals sign and a value.
std::map<std::string, std::string> fields_in(std::string_view saved) {
  if (saved.starts_with("\xef\xbb\xbf")) saved.remove_prefix(3);
  std::map<std::string, std::string> fields;
  while (!saved.empty()) {
    const std::string line = trimmed(saved.substr(0, saved.find_first_of("\r\n")));
    saved.remove_prefix(std::min(saved.find_first_of("\r\n"), saved.size() - 1) + 1);
    if (line.empty()) continue;
    const std::size_t equals = line.find('=');
    const bool is_text =
        std::ranges::all_of(line, [](char letter) { return letter == '\t' || (letter >= ' ' && letter <= '~'); });
    if (!is_text || equals == std::string::npos ||
        !fields.emplace(trimmed(line.substr(0, equals)), trimmed(line.substr(equals + 1))).second) {
      fail<ValueError>(
          "this is not a saved algorithm: expected lines of ASCII, each 'name = value', and no name twice");
    }
  }
  return fields;
}

}  // namespace

std::string to_string(const MatmulAlgorithm& algorithm) {
  std::string saved = text("{} = {}\n", format_name, format_version);
  for_each_field(algorithm, [&](const char* name, const auto& value) { saved += text("{} = {}\n", name, value); });
  return saved;
}

MatmulAlgorithm parse_algorithm(std::string_view saved) {
  if (saved.size() > most_bytes) fail<ValueError>("this is not a saved algorithm: it is over {} bytes", most_bytes);
  std::map<std::string, std::string> fields = fields_in(saved);
  const auto take = [&](const char* name, auto& value) {
    const auto field = fields.extract(name);
    if (field.empty()) fail<ValueError>("the saved algorithm has no line for {}", name);
    read(name, field.mapped(), value);
  };
  int version = 0;
  take(format_name, version);
  if (version != format_version)
    fail<ValueError>("the saved algorithm has format version {}; this release reads {}", version, format_version);
  MatmulAlgorithm algorithm;
  for_each_field(algorithm, take);
  if (!fields.empty()) fail<ValueError>("the saved algorithm has an unknown line, for {}", fields.begin()->first);
  return algorithm;
}

void write_algorithm(const std::string& path, const MatmulAlgorithm& algorithm) {
  const std::string saved = to_string(algorithm);
  os::write_atomically(path, true, [&](std::FILE* file) {
    if (std::fputs(saved.c_str(), file) < 0) fail<FileError>("{} cannot be written", path);
  });
}

MatmulAlgorithm read_algorithm(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string saved(most_bytes + 1, '\0');
  file.read(saved.data(), std::ssize(saved));
  if (!file.is_open() || file.bad())
    fail<FileError>("{} cannot be read: {}", path, std::generic_category().message(errno));
  saved.resize(static_cast<std::size_t>(file.gcount()));
  try {
    return parse_algorithm(saved);
  } catch (const ValueError& error) {
    fail<FileError>("{}: {}", path, error.what());
  }
}

AlgorithmCapabilities capabilities(const Context& context, const MatmulAlgorithm& algorithm) {
  return algorithm.provider == "cublaslt" ? cublaslt_capabilities(context.device(), algorithm)
                                          : AlgorithmCapabilities{};
}

std::vector<int> applicable_ids(const Context& context, const MatmulAlgorithm& algorithm, int limit) {
  if (limit < 1 || limit > most_algorithms)
    fail<ValueError>("applicable_ids: limit is {}; expected 1 to {}", limit, most_algorithms);
  return algorithm.provider == "cublaslt" ? cublaslt_applicable_ids(context.device(), algorithm, limit)
                                          : std::vector{algorithm.id};
}

}  // namespace gnomon::linalg
