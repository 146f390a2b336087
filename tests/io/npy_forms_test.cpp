// Files that other libraries wrote. The program's tests compare their values with NumPy's reading.

#include "core/os.hpp"
#include "io/files.hpp"

namespace gnomon::test {
namespace {

class NpyForms : public ::testing::Test {
 protected:
  void SetUp() override {
    const auto data = os::environment("GNOMON_TEST_DATA");
    if (!data) GTEST_SKIP() << "GNOMON_TEST_DATA is not set";
    folder = std::filesystem::path(*data) / "file-forms";
  }
  auto values_in(const std::string& name) { return values_of<std::complex<double>>(npy::read(folder / name)); }

  std::filesystem::path folder;
};

TEST_F(NpyForms, EveryNumericFileIsRead) {
  int files = 0;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().extension() != ".npy" || entry.path().filename() == "npyz_structured.npy") continue;
    EXPECT_GT(npy::read(entry.path()).size(), 0) << entry.path();
    ++files;
  }
  EXPECT_GE(files, 19);
}

TEST_F(NpyForms, PartnersHoldTheSameValues) {
  for (const std::string family : {"ndarray_example_f64_", "ndarray_example_c64_"}) {
    for (const char* form : {"little_endian_fortran.npy", "big_endian_standard.npy", "big_endian_fortran.npy"}) {
      EXPECT_EQ(values_in(family + form), values_in(family + "little_endian_standard.npy")) << family << form;
    }
  }
  EXPECT_EQ(values_in("numpy_win64python2.npy"), values_in("numpy_python3.npy"));
}

TEST_F(NpyForms, AStructuredFileIsRefused) {
  EXPECT_THAT([&] { values_in("npyz_structured.npy"); }, throws<FileError>("its dtype is structured"));
}

}  // namespace
}  // namespace gnomon::test
