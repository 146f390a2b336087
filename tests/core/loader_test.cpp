#include "core/loader.hpp"

#include "support/devices.hpp"
#include "support/process.hpp"

namespace gnomon {
namespace {

namespace fs = std::filesystem;
using test::ScopedVariable;
using test::throws;

/// Copies of the C math library, under a name of their own, stand in for a numeric library.
class Loader : public ::testing::Test {
 protected:
  static LibraryRecipe recipe_for(const std::string& file) {
    return {.name = "Cosines",
            .variable = "GNOMON_COSINES_LIBRARY",
            .files = {file},
            .package_folders = {"cosines/lib"},
            .symbol = "cos",
            .check = [](const Library&) { return std::string("1.0"); },
            .advice = "pip install cosines"};
  }

  std::string install(const fs::path& place) const {
    fs::create_directories(folder.path() / place);
    const fs::path file = folder.path() / place / recipe.files[0];
    fs::copy_file(system_copy, file);
    return file;
  }
  [[nodiscard]] auto opening() const {
    return [this] { Library::open(recipe); };
  }

  test::TemporaryFolder folder;
  LibraryRecipe recipe = recipe_for("libcosines.so.1");
  std::string system_copy = Library::open(recipe_for("libm.so.6")).path();
};

TEST_F(Loader, GivesFunctionsByName) {
  const Library library = Library::open(recipe_for("libm.so.6"));
  EXPECT_EQ(library.get<double(double)>("cos")(0), 1);
  EXPECT_EQ(library.version(), "1.0");
  EXPECT_EQ(library.find<void()>("cosine"), nullptr);
  EXPECT_THAT([&] { return library.get<void()>("cosine"); }, throws<LibraryError>("has no function cosine"));
  EXPECT_TRUE(library.sibling("libc.so.6"));
  EXPECT_FALSE(library.sibling("libcosines.so.1"));
}

TEST_F(Loader, SaysHowToInstallWhatIsMissing) {
  const LibraryStatus status = status_of("Cosines", [&] { return Library::open(recipe); });
  EXPECT_FALSE(status.found);
  EXPECT_EQ(status.advice, "Cosines was not found. pip install cosines");
}

TEST_F(Loader, SearchesPipThenCondaThenTheToolkit) {
  const ScopedVariable toolkit("CUDA_HOME", folder.path() / "cuda");
  const ScopedVariable conda("CONDA_PREFIX", folder.path() / "conda");
  const ScopedVariable pip("VIRTUAL_ENV", folder.path() / "venv");
  add_package_folder(folder.path() / "added");
  for (const char* place :
       {"cuda/lib64", "conda/lib", "venv/lib/python3.12/site-packages/cosines/lib", "added/cosines/lib"}) {
    const std::string file = install(place);
    EXPECT_EQ(Library::open(recipe).path(), file);
  }
}

TEST_F(Loader, FollowsAVirtualEnvironmentToThePackagesThatItBorrows) {
  const ScopedVariable pip("VIRTUAL_ENV", folder.path() / "venv");
  const std::filesystem::path site = folder.path() / "venv/lib/python3.12/site-packages";
  std::filesystem::create_directories(site);
  test::write_file(site / "lent.pth", "import site\n" + (folder.path() / "lender").string() + "\r\n");
  const std::string file = install("lender/cosines/lib");
  EXPECT_EQ(Library::open(recipe).path(), file);
}

TEST_F(Loader, LooksAboveAPythonsOwnFolderOnly) {
  recipe.package_folders = {"../.."};
  const std::string file = install("lib");
  for (const char* name : {"target", "site-packages"})
    std::filesystem::create_directories(folder.path() / "lib/python3.12" / name);
  add_package_folder(folder.path() / "lib/python3.12/target");
  EXPECT_THAT(opening(), throws<LibraryError>("pip install cosines"));
  add_package_folder(folder.path() / "lib/python3.12/site-packages");
  EXPECT_TRUE(std::filesystem::equivalent(Library::open(recipe).path(), file));
}

TEST_F(Loader, PrefersACopyThatTheProcessHolds) {
  recipe = recipe_for("libm.so.6");
  add_package_folder(folder.path());
  install("cosines/lib");
  EXPECT_EQ(Library::open(recipe).path(), system_copy);
}

TEST_F(Loader, PassesOverACopyThatFailsItsCheck) {
  const ScopedVariable conda("CONDA_PREFIX", folder.path());
  add_package_folder(folder.path());
  const std::string old = install("cosines/lib");
  recipe.check = [&](const Library& library) -> std::string {
    if (library.path() == old) throw LibraryError("it is version 0.1");
    return "2.0";
  };
  EXPECT_THAT(opening(), throws<LibraryError>("Cosines cannot be used (it is version 0.1). pip install cosines"));
  install("lib");
  EXPECT_EQ(Library::open(recipe).version(), "2.0");
}

TEST_F(Loader, TakesTheVariablesFileOrNothing) {
  recipe = recipe_for("libm.so.6");
  const std::string chosen = install("chosen");
  const std::string text_file = folder.path() / "text.so";
  test::write_file(text_file, "not a library");
  for (const auto& [value, words] :
       {std::pair<std::string, std::string>{"none", "turned off by GNOMON_COSINES_LIBRARY"},
        {"libabsent.so", "as GNOMON_COSINES_LIBRARY gives it (libabsent.so"},
        {text_file, text_file},
        {"libc.so.6", "libc.so.6 has no function cos"}}) {
    const ScopedVariable variable("GNOMON_COSINES_LIBRARY", value);
    EXPECT_THAT(opening(), ::testing::AllOf(throws<LibraryError>(words), throws<LibraryError>(recipe.advice)));
  }
  const ScopedVariable variable("GNOMON_COSINES_LIBRARY", chosen);
  EXPECT_EQ(Library::open(recipe).path(), chosen);
}

TEST_F(Loader, NamesAMissingDependencyOfASystemCopy) {
  // The system's folders are fixed when a process starts, so the new process takes the folder that it inherits.
  const std::string file = install("lib");
  std::string contents = test::read_file(file);
  test::write_file(file, contents.replace(contents.find("libc.so.6"), 4, "libq"));
  const ScopedVariable search_path("LD_LIBRARY_PATH", folder.path() / "lib");
  test::expect_in_new_process([&] {
    fs::remove_all(folder.path());
    EXPECT_THAT(opening(), throws<LibraryError>("libq.so.6"));
  });
}

}  // namespace
}  // namespace gnomon
