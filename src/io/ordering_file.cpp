// An ordering's file is a .npy vector of int32: a mark, the version, the two lengths, the permutation and the tree.

#include <gnomon/npy.hpp>

#include "core/format.hpp"
#include "sparse_solver/ordering/ordering.hpp"

namespace gnomon::sparse {
namespace {

constexpr int mark = 0x44524f47;
constexpr int version_1 = 1;
constexpr std::int64_t header_words = 4;

}  // namespace

void direct::require_permutation(const char* operation, const std::vector<int>& permutation, std::int64_t order) {
  if (std::ssize(permutation) != order)
    fail<ValueError>("{}: the ordering has {} items, but the system has {} rows", operation, permutation.size(), order);
  std::vector<bool> seen(permutation.size());
  for (const int item : permutation) {
    if (item < 0 || item >= order || seen[item])
      fail<ValueError>("{}: the ordering has {}{}; expected each of 0 to {} once", operation, item,
                       item < 0 || item >= order ? "" : " twice", order - 1);
    seen[item] = true;
  }
}

void write_ordering(const std::string& path, const Ordering& ordering) {
  direct::require_permutation("write_ordering", ordering.permutation, std::ssize(ordering.permutation));
  std::vector<int> words{mark, version_1, static_cast<int>(ordering.permutation.size()),
                         static_cast<int>(ordering.tree.size())};
  words.insert(words.end(), ordering.permutation.begin(), ordering.permutation.end());
  words.insert(words.end(), ordering.tree.begin(), ordering.tree.end());
  npy::write(path, view(words));
}

Ordering read_ordering(const std::string& path) {
  const Array array = npy::read(path);
  if (array.dtype() != Dtype::int32 || array.spec().rank() != 1 || array.size() < header_words ||
      *array.data<int>() != mark)
    fail<FileError>("{}: it is no ordering that Gnomon saved", path);
  const int* words = array.data<int>();
  if (words[1] != version_1) fail<FileError>("{}: the ordering has version {}; this release reads 1", path, words[1]);
  if (words[2] < 0 || words[3] < 0 || header_words + words[2] + words[3] != array.size())
    fail<FileError>("{}: the ordering's lengths do not add up to the file's", path);
  const int* tree = words + header_words + words[2];
  Ordering ordering{{words + header_words, tree}, {tree, tree + words[3]}};
  try {
    direct::require_permutation(path.c_str(), ordering.permutation, words[2]);
  } catch (const ValueError& error) {
    throw FileError(error.what());
  }
  return ordering;
}

}  // namespace gnomon::sparse
