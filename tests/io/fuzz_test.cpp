// Damaged files are read or refused with a FileError. Under the sanitize preset, GNOMON_FUZZ_ROUNDS makes it a long
// run.

#include <fstream>
#include <gnomon/npy.hpp>
#include <gnomon/sparse.hpp>
#include <random>

#include "core/os.hpp"
#include "io/files.hpp"
#include "io/gzip.hpp"

namespace gnomon {
namespace {

using namespace std::string_literals;

class Fuzz : public ::testing::Test {
 protected:
  void run(const char* name, const std::vector<std::string>& seeds, bool may_deflate,
           const std::function<void(const std::string&)>& read) {
    const std::string path = folder_.path(name);
    const MessageHandler before = set_warning_handler([](std::string_view) {});
    const long rounds = std::stol(os::environment("GNOMON_FUZZ_ROUNDS").value_or("4000"));
    // A mutant that is still read becomes a seed, so that damage builds up.
    std::vector<std::string> pool = seeds;
    long refused = 0;
    for (long round = 0; round < rounds; ++round) {
      std::string bytes = below(2) == 0 ? seeds[below(seeds.size())] : pool[below(pool.size())];
      for (std::size_t count = 1 + below(3); count > 0; --count) mutate(bytes, seeds);
      std::string saved = may_deflate && below(8) == 0 ? io::deflated(bytes) : bytes;
      if (below(16) == 0) mutate(saved, seeds);
      std::ofstream(path, std::ios::binary) << saved;
      try {
        read(path);
        if (bytes.size() < 2000) pool.push_back(bytes);
      } catch (const FileError&) {
        ++refused;
      }
    }
    set_warning_handler(before);
    EXPECT_GT(refused, rounds / 4);
    EXPECT_LT(refused, rounds * 99 / 100);
  }

 private:
  std::size_t below(std::size_t count) { return random_() % count; }

  void mutate(std::string& bytes, const std::vector<std::string>& seeds) {
    static const std::vector<std::string> words{"0",
                                                "-1",
                                                "+",
                                                "2147483648",
                                                "281474976710656",
                                                "9223372036854775807",
                                                "99999999999999999999",
                                                "1e999",
                                                "1D-999",
                                                "nan",
                                                "\r",
                                                "\n",
                                                " ",
                                                "%",
                                                "#",
                                                "\0"s,
                                                "\xff\xfe",
                                                "\xef\xbb\xbf",
                                                "(",
                                                ",",
                                                "'",
                                                "symmetric",
                                                "array",
                                                "complex"};
    const std::size_t at = below(bytes.size() + 1);
    const std::string& other = seeds[below(seeds.size())];
    switch (below(6)) {
      case 0: bytes.replace(at, 1, 1, static_cast<char>(random_())); break;
      case 1: bytes.replace(at, 1, 1, static_cast<char>('0' + below(10))); break;
      case 2: bytes.erase(at, below(4) == 0 ? bytes.size() : 1 + below(8)); break;
      case 3: bytes.insert(at, other, below(other.size()), below(24)); break;
      default: bytes.replace(at, below(3), words[below(words.size())]);
    }
  }

  std::mt19937_64 random_{1};
  test::ScratchFolder folder_;
};

/// What is read must stand up to validation again, and be drawn.
void read_sparse(const std::string& path) {
  const sparse::Tensor tensor = sparse::read(path, 1);
  std::vector<sparse::Storage> coordinates;
  coordinates.reserve(tensor.shape().size());
  for (int level = 0; level < tensor.format().rank(); ++level)
    coordinates.emplace_back(tensor.coordinates(level).value());
  EXPECT_TRUE(sparse::Tensor::coo(Context::cpu(1), tensor.shape(), coordinates, tensor.values()).is_canonical());
  if (coordinates.size() <= 3) spy(Context::cpu(1), tensor, {.size = 16});
}

TEST_F(Fuzz, MatrixMarket) {
  run("a.mtx",
      {"%%MatrixMarket matrix coordinate real general\n% c\n3 4 3\n1 1 1.5\n3 4 -2D0\n1 1 7\n",
       "%%MatrixMarket matrix coordinate complex hermitian\r\n3 3 2\r\n2 1 1 -1\r\n3 3 2 0\r\n",
       "%%MatrixMarket matrix coordinate pattern symmetric\n5 5 2\n2 1\n5 5",
       "%%MatrixMarket matrix array integer skew-symmetric\n3 3\n1\n2\n3\n",
       "%%MatrixMarket matrix array real general\n2 2\n1\n0\n3\n4\n",
       "%%MatrixMarket vector coordinate real general\n4 1\n2 .5\n"},
      true, read_sparse);
}

TEST_F(Fuzz, Frostt) {
  run("a.tns",
      {"# c\n1 2 3 1.5\n3 1 1 -2\n", "# gnomon version 1 field complex entries 2 shape 3 4\n1 1 1 2\n3 4 0 1\n"}, true,
      read_sparse);
}

TEST_F(Fuzz, Npy) {
  const auto file = [](const std::string& header, std::size_t bytes) {
    return "\x93NUMPY\x01\x00"s + static_cast<char>(header.size() + 1) + '\0' + header + '\n' +
           std::string(bytes, '\x01');
  };
  run("a.npy",
      {file("{'descr': '<f8', 'fortran_order': False, 'shape': (2, 3), }", 48),
       file("{'descr': '>c8', 'fortran_order': True, 'shape': (2L, 1L, 2L), }", 32),
       file("{'descr': '|b1', 'fortran_order': False, 'shape': (), }", 1)},
      false, [](const std::string& path) {
        const Array array = npy::read(path);
        convert(Context::cpu(1), array, Dtype::complex128);
      });
}

}  // namespace
}  // namespace gnomon
