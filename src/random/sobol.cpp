#include <gnomon/random.hpp>

#include "core/format.hpp"
#include "cuda/toolkit.hpp"

namespace gnomon::random {
namespace {

/// One of cuRAND's tables, which stay where its library was loaded.
template <class... Choice>
const void* table(const std::string& function, Choice... choice) {
  void* address = nullptr;
  const int status = cuda::curand_library().get<int(void**, Choice...)>(function)(&address, choice...);
  if (status != 0) fail<LibraryError>("{} failed with status {}", function, status);
  return address;
}

}  // namespace

SobolTables sobol_tables(Dtype word, std::int64_t dimensions) {
  if (word != Dtype::uint32 && word != Dtype::uint64)
    fail<TypeError>("sobol_tables: word is {}, but must be uint32 or uint64", word);
  if (dimensions < 0 || dimensions > max_sobol_dimensions)
    fail<ValueError>("sobol_tables: there are {} dimensions, but cuRAND has from 0 to {}", dimensions,
                     max_sobol_dimensions);
  const int bits = word == Dtype::uint32 ? 32 : 64;
  const int plain_set = bits == 32 ? 101 : 103;  // Of curandDirectionVectorSet. The scrambled one follows it.
  const auto directions = [&](int set) {
    return ConstView(table(text("curandGetDirectionVectors{}", bits), set), Spec::contiguous(word, {dimensions, bits}));
  };
  return {
      .directions = directions(plain_set),
      .scrambled_directions = directions(plain_set + 1),
      .scramble_constants = {table(text("curandGetScrambleConstants{}", bits)), Spec::contiguous(word, {dimensions})}};
}

}  // namespace gnomon::random
