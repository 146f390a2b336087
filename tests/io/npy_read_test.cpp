#include "io/files.hpp"

namespace gnomon::test {
namespace {

using namespace std::string_literals;
using ::testing::ElementsAre;

std::string npy_bytes(const std::string& dictionary, const std::string& data = "", char version = 1) {
  std::string bytes = "\x93NUMPY"s + version + '\0';
  for (int i = 0; i < (version == 1 ? 2 : 4); ++i) bytes += static_cast<char>((dictionary.size() + 1) >> (8 * i));
  return bytes + dictionary + '\n' + data;
}

std::string dictionary_of(const std::string& descr, const std::string& shape, const std::string& fortran = "False") {
  return "{'descr': " + descr + ", 'fortran_order': " + fortran + ", 'shape': " + shape + ", }";
}

class NpyRead : public ::testing::Test {
 protected:
  Array read(const std::string& bytes) { return npy::read(scratch.file_of(bytes)); }

  static Array read_piped(const std::string& bytes) {
    std::array<int, 2> ends{};
    EXPECT_EQ(pipe(ends.data()), 0);
    EXPECT_EQ(write(ends[1], bytes.data(), bytes.size()), std::ssize(bytes));
    close(ends[1]);
    const std::unique_ptr<int, void (*)(const int*)> closer(ends.data(), [](const int* end) { close(*end); });
    return npy::read("/dev/fd/" + std::to_string(ends[0]));
  }

  void expect_refusal(const std::string& bytes, const std::string& cause) {
    EXPECT_THAT([&] { read(bytes); }, ::testing::ThrowsMessage<FileError>(::testing::AllOf(
                                          ::testing::HasSubstr("made.npy: "), ::testing::HasSubstr(cause))));
  }

  ScratchFolder scratch;
};

TEST_F(NpyRead, TakesEachVersion) {
  for (const char version : {'\1', '\2', '\3'}) {
    EXPECT_THAT(values_of(read(npy_bytes(dictionary_of("'|u1'", "(2,)"), "\5\6", version))), ElementsAre(5, 6));
  }
}

TEST_F(NpyRead, TakesEitherByteOrder) {
  const auto scalar = [&](const std::string& descr, const std::string& data) {
    return values_of<std::complex<double>>(read(npy_bytes(dictionary_of(descr, "()"), data))).at(0);
  };
  EXPECT_EQ(scalar("'<i2'", "\1\2"), 513.0);
  EXPECT_EQ(scalar("'>i2'", "\1\2"), 258.0);
  EXPECT_EQ(scalar("'>f2'", "\x3e\0"s), 1.5);
  EXPECT_EQ(scalar("'>u8'", "\0\0\0\0\0\0\1\0"s), 256.0);
  EXPECT_EQ(scalar("'>c8'", "\x3f\x80\0\0\xc0\0\0\0"s), std::complex(1.0, -2.0));
}

TEST_F(NpyRead, KeepsFortranOrder) {
  const Array array = read(npy_bytes(dictionary_of("'|i1'", "(2, 3)", "True"), "\1\2\3\4\5\6"));
  EXPECT_EQ(array.strides(), (Dims{1, 2}));
  EXPECT_THAT(values_of(array), ElementsAre(1, 3, 5, 2, 4, 6));
}

TEST_F(NpyRead, TakesOtherWritersSpellings) {
  for (const char* dictionary : {"{'descr': '|u1', 'fortran_order': False, 'shape': (1L, 2L), }     ",
                                 R"({"shape":(1,2,),"fortran_order":False,"descr":"u1"})",
                                 "{ u'descr' : u'<u1',\n\t'fortran_order' : False, 'shape' : ( 1 , 2 ) }"}) {
    EXPECT_EQ(read(npy_bytes(dictionary, "\1\2")).shape(), (Dims{1, 2})) << dictionary;
  }
}

TEST_F(NpyRead, TakesEmptyArrays) {
  EXPECT_EQ(read(npy_bytes(dictionary_of("'>f8'", "(3, 0)"))).shape(), (Dims{3, 0}));
}

TEST_F(NpyRead, AnyNonzeroByteIsTrue) {
  const Array array = read(npy_bytes(dictionary_of("'|b1'", "(3,)"), "\0\1\xff"s));
  EXPECT_EQ(std::string(static_cast<const char*>(array.data()), 3), "\0\1\1"s);
}

TEST_F(NpyRead, WarnsOfWhatFollowsTheArray) {
  std::string warning;
  const MessageHandler previous = set_warning_handler([&](std::string_view message) { warning = message; });
  EXPECT_THAT(values_of(read(npy_bytes(dictionary_of("'|u1'", "(1,)"), "\1\2\3"))), ElementsAre(1));
  set_warning_handler(previous);
  EXPECT_THAT(warning, ::testing::HasSubstr("made.npy has 2 more bytes"));
}

TEST_F(NpyRead, ReadsAPipeWithoutTrustingItsHeader) {
  EXPECT_THAT(values_of(read_piped(npy_bytes(dictionary_of("'>i2'", "(2,)"), "\0\1\0\2"s))), ElementsAre(1, 2));
  EXPECT_THAT([] { read_piped(npy_bytes(dictionary_of("'|u1'", "(1000000000000000,)"), "abc")); },
              throws<FileError>("takes 1000000000000000 bytes, but 3 follow"));
}

TEST_F(NpyRead, RefusesDtypesThatAreNotNumbers) {
  expect_refusal(npy_bytes(dictionary_of("[('a', '<i4')]", "(0,)")), "structured");
  expect_refusal(npy_bytes(dictionary_of("'|O'", "(0,)")), "'|O' (pickled Python objects)");
  expect_refusal(npy_bytes(dictionary_of("'<U3'", "(0,)")), "strings");
  expect_refusal(npy_bytes(dictionary_of("'<M8[ns]'", "(0,)")), "dates");
  expect_refusal(npy_bytes(dictionary_of("'<f16'", "(0,)")), "long double");
  expect_refusal(npy_bytes(dictionary_of("'<V2'", "(0,)")), "bfloat16");
  expect_refusal(npy_bytes(dictionary_of("''", "(0,)")), "unknown");
}

TEST_F(NpyRead, RefusesOtherFiles) {
  expect_refusal("", "empty");
  expect_refusal("PK\3\4 and so on", ".npz");
  expect_refusal("\x1f\x8b\x08", "gzip");
  expect_refusal("1,2\n3,4\n", R"(not a .npy file: it begins with '1,2\x0a3,')");
  expect_refusal(npy_bytes(dictionary_of("'|u1'", "()"), "\1", 4), "version is 4.0");
  EXPECT_THAT([&] { npy::read(scratch.path("absent.npy")); }, throws<FileError>("absent.npy: No such file"));
  EXPECT_THAT([&] { npy::read(scratch.path("")); }, throws<FileError>("Is a directory"));
}

TEST_F(NpyRead, RefusesEveryTruncation) {
  const std::string whole = npy_bytes(dictionary_of("'<i2'", "(2,)"), "abcd");
  for (std::size_t size = 6; size < whole.size(); ++size) expect_refusal(whole.substr(0, size), "truncated");
}

TEST_F(NpyRead, RefusesAbsurdHeadersWithoutAllocating) {
  const auto& pool = default_pool(Device::cpu());
  pool->reset_peak();
  expect_refusal("\x93NUMPY\2\0\xff\xff\xff\xff"s, "claims 4294967295 bytes");
  expect_refusal(npy_bytes(dictionary_of("'<f8'", "(100000000,)")), "takes 800000000 bytes, but 0 follow");
  expect_refusal(npy_bytes(dictionary_of("'<f8'", "(4294967296, 4294967296)")), "past the limit");
  expect_refusal(npy_bytes(dictionary_of("'<f8'", "(99999999999999999999,)")), "an integer below 2^63");
  expect_refusal(npy_bytes(dictionary_of("'<f8'", "(-1,)")), "negative");
  expect_refusal(npy_bytes(dictionary_of("'<f8'", to_string(Dims::filled(65, 1)))), "65 axes");
  EXPECT_EQ(pool->peak_bytes(), pool->bytes_in_use());
}

TEST_F(NpyRead, RefusesDamagedHeaders) {
  expect_refusal(npy_bytes("{'descr': '<f8', 'shape': ()}"), "lacks the key 'fortran_order'");
  expect_refusal(npy_bytes("{'shape': (), 'shape': ()}"), "has the key 'shape'");
  expect_refusal(npy_bytes("{'descr"), "expected a quoted string");
  expect_refusal(npy_bytes(dictionary_of("'<f8'", "(2.5,)")), "expected ')', but found '.5");
  expect_refusal(npy_bytes(dictionary_of("'<f8'", "()", "0")), "expected True or False");
  expect_refusal(npy_bytes(dictionary_of("'<f8'", "()") + "x"), "expected its end");
  std::string converted = npy_bytes(dictionary_of("'|u1'", "()"), "a");
  expect_refusal(converted.insert(converted.rfind('\n'), "\r"), "line endings");
}

}  // namespace
}  // namespace gnomon::test
