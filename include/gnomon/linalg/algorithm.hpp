#pragma once

// The choice among a library's kernels for a product.

#include <gnomon/core.hpp>
#include <map>
#include <optional>

namespace gnomon::linalg {

/// Narrows what cuBLASLt offers. The masks have its bits.
struct MatmulPreferences {
  /// The most algorithms to list, up to 1024.
  int limit = 8;
  /// Of the ways to sum a split K. Those that would round partial sums to a narrower type are never offered.
  std::uint32_t reduction_schemes = 7;
  std::uint64_t numerical_flags = ~std::uint64_t{0};
  /// Zero for any number.
  float max_waves = 0;
  /// The multiprocessors to plan for, or zero for all.
  int multiprocessors = 0;
  /// The most that an algorithm may take, in bytes. It is offered 32 MiB at most, or for emulation 8 GiB.
  std::optional<std::size_t> workspace_limit{};
  friend bool operator==(const MatmulPreferences&, const MatmulPreferences&) = default;
};

/// A kernel and its settings. Take one from a plan; its settings may then be changed.
struct MatmulAlgorithm {
  std::string provider{};
  /// The GPU and the library's version. A plan made anywhere else warns, and chooses afresh.
  std::string origin{};
  /// Of the arithmetic, alpha, a, b, c and d, as the library numbers them. A product of other types refuses it.
  Dims types{};
  int id = 0;

  /// The rest are cuBLASLt's settings. These three go by the names that it gives them, such as "128x256".
  std::string tile = "UNDEFINED";
  std::string stages = "UNDEFINED";
  std::string cluster_shape = "AUTO";
  int split_k = 0;
  int reduction_scheme = 0;
  int swizzling = 0;
  int custom_option = 0;
  int inner_shape = 0;
  friend bool operator==(const MatmulAlgorithm&, const MatmulAlgorithm&) = default;
};

/// What an algorithm's settings may be. Empty but for cuBLASLt's.
struct AlgorithmCapabilities {
  std::vector<std::string> tiles;
  std::vector<std::string> stages;
  /// By cuBLASLt's names in lower case, such as "splitk_support" and "custom_option_max".
  std::map<std::string, std::uint64_t> numbers;
};

/// These two ask the library on the context's GPU.
/// @{
GNOMON_API AlgorithmCapabilities capabilities(const Context& context, const MatmulAlgorithm& algorithm);
/// The ids of up to `limit` algorithms for the same types.
GNOMON_API std::vector<int> applicable_ids(const Context& context, const MatmulAlgorithm& algorithm, int limit = 8);
/// @}

/// A few lines of text with a format version, and their inverse, which throws ValueError for any other text.
/// @{
GNOMON_API std::string to_string(const MatmulAlgorithm& algorithm);
GNOMON_API MatmulAlgorithm parse_algorithm(std::string_view saved);
/// @}

/// The same in a file, which is written atomically. They throw FileError.
/// @{
GNOMON_API void write_algorithm(const std::string& path, const MatmulAlgorithm& algorithm);
GNOMON_API MatmulAlgorithm read_algorithm(const std::string& path);
/// @}

}  // namespace gnomon::linalg
