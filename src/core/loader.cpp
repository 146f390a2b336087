#include "core/loader.hpp"

#include <algorithm>
#include <fstream>

#include "core/log.hpp"
#include "core/os.hpp"

namespace gnomon {
namespace {

namespace fs = std::filesystem;

struct PackageFolders {
  os::ForkSafeMutex mutex;
  std::vector<fs::path> added;
};

PackageFolders& package_folders() {
  static auto* const folders = new PackageFolders;
  return *folders;
}
[[maybe_unused]] const auto& package_folders_at_load = package_folders();

/// Adds the folder and, as Python does, those that its .pth files name.
void add_site(const fs::path& site, std::vector<fs::path>& folders) {
  folders.push_back(site);
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(site, absent)) {
    if (entry.path().extension() != ".pth") continue;
    std::ifstream file(entry.path());
    for (std::string line; std::getline(file, line);) {
      if (line.starts_with('/')) folders.emplace_back(line.substr(0, line.find_last_not_of(" \t\r") + 1));
    }
  }
}

std::vector<fs::path> site_packages() {
  std::unique_lock lock(package_folders().mutex);
  std::vector<fs::path> folders = package_folders().added;
  lock.unlock();
  for (const char* variable : {"VIRTUAL_ENV", "CONDA_PREFIX"}) {
    const auto prefix = os::environment(variable);
    if (!prefix) continue;
    std::error_code absent;
    for (const auto& entry : fs::directory_iterator(fs::path(*prefix) / "lib", absent)) {
      if (entry.path().filename().string().starts_with("python3")) add_site(entry.path() / "site-packages", folders);
    }
  }
  return folders;
}

std::vector<fs::path> search_folders(const LibraryRecipe& recipe) {
  std::vector<fs::path> folders;
  for (const fs::path& site : site_packages()) {
    // What lies above any other folder is no Python's own, and may be anybody's.
    const bool is_in_prefix = site.filename().string().ends_with("-packages");
    for (const std::string& folder : recipe.package_folders) {
      if (is_in_prefix || !folder.starts_with("..")) folders.push_back(site / folder);
    }
  }
  if (const auto conda = os::environment("CONDA_PREFIX")) folders.push_back(fs::path(*conda) / "lib");
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    if (const auto toolkit = os::environment(variable)) folders.push_back(fs::path(*toolkit) / "lib64");
  }
  folders.emplace_back("/usr/local/cuda/lib64");
  return folders;
}

struct Candidate {
  std::string file;
  bool only_if_loaded = false;
};

std::vector<Candidate> candidates(const LibraryRecipe& recipe) {
  std::vector<Candidate> found;
  found.reserve(2 * recipe.files.size());
  for (const std::string& file : recipe.files) found.push_back({file, true});
  const std::vector<fs::path> folders = search_folders(recipe);
  for (const std::string& file : recipe.files) {
    for (const fs::path& folder : folders) {
      std::error_code absent;
      if (fs::exists(folder / file, absent)) found.push_back({(folder / file).string()});
    }
    found.push_back({file});
  }
  return found;
}

}  // namespace

void add_package_folder(const std::string& folder) {
  const std::lock_guard lock(package_folders().mutex);
  std::vector<fs::path>& added = package_folders().added;
  if (std::ranges::find(added, fs::path(folder)) == added.end()) added.emplace_back(folder);
}

Library Library::open(const LibraryRecipe& recipe) {
  const auto chosen = os::environment(recipe.variable.c_str());
  if (chosen == "none")
    fail<LibraryError>("{} is turned off by {}=none. {}", recipe.name, recipe.variable, recipe.advice);

  std::string problems;
  for (const Candidate& candidate : chosen ? std::vector<Candidate>{{*chosen}} : candidates(recipe)) {
    log(LogLevel::debug, "{}: trying {}{}", recipe.name, candidate.file, candidate.only_if_loaded ? ", if loaded" : "");
    std::string problem;
    if (void* handle = os::open_library(candidate.file, candidate.only_if_loaded, problem, recipe.shadows)) {
      try {
        Library library(handle, candidate.file);
        if (library.address_of(recipe.symbol, false) == nullptr) library.prefix_ = recipe.other_prefix;
        library.path_ = os::library_path(library.address_of(recipe.symbol, true));
        library.version_ = recipe.check(library);
        log(LogLevel::info, "using {} {} from {}", recipe.name, library.version_, library.path_);
        return library;
      } catch (const LibraryError& error) {
        problem = error.what();
      }
    } else if (!chosen && candidate.file.find('/') == std::string::npos && problem.starts_with(candidate.file + ":")) {
      continue;  // Plain absence needs no explaining, but that of a library which this one needs does.
    }
    if (problems.find(problem) == std::string::npos) problems += (problems.empty() ? "" : "; ") + problem;
  }
  const std::string source = chosen ? text(" as {} gives it", recipe.variable) : "";
  const std::string verdict = problems.empty() ? "was not found" : text("cannot be used{} ({})", source, problems);
  fail<LibraryError>("{} {}. {}", recipe.name, verdict, recipe.advice);
}

std::optional<Library> Library::sibling(const std::string& file) const {
  const std::string path = (fs::path(path_).parent_path() / file).string();
  std::string ignored;
  void* handle = os::open_library(path, false, ignored);
  if (handle == nullptr) return std::nullopt;
  return Library(handle, path);
}

void* Library::address_of(const std::string& symbol, bool required) const {
  void* address = os::find_symbol(handle_, (prefix_ + symbol).c_str());
  if (address == nullptr && required) fail<LibraryError>("{} has no function {}", path_, symbol);
  return address;
}

LibraryStatus status_of(const std::string& name, const std::function<Library()>& open) {
  try {
    const Library library = open();
    return {.name = name, .found = true, .version = library.version(), .path = library.path(), .advice = {}};
  } catch (const Error& error) {
    return {.name = name, .found = false, .version = {}, .path = {}, .advice = error.what()};
  }
}

}  // namespace gnomon
