#include "cuda/includes.hpp"

#include <fstream>
#include <optional>
#include <set>
#include <sstream>

#include "core/format.hpp"
#include "core/os.hpp"
#include "cuda/disk_cache.hpp"
#include "cuda/jit.hpp"

namespace gnomon::cuda {
namespace {

namespace fs = std::filesystem;

constexpr const char* variable = "GNOMON_CUDA_INCLUDE";

bool is_file(const fs::path& path) {
  std::error_code absent;
  return fs::is_regular_file(path, absent);
}

std::string contents_of(const fs::path& path) {
  std::ostringstream contents;
  contents << std::ifstream(path, std::ios::binary).rdbuf();
  return std::move(contents).str();
}

class Scanner {
 public:
  Scanner(Folders own, const std::function<Folders()>& toolkit) : own_(std::move(own)), find_toolkit_(toolkit) {}

  /// Follows each #include and __has_include. Quoted names are looked for `beside` the text first.
  void scan(std::string_view code, const fs::path& beside, bool in_toolkit) {
    constexpr std::string_view word = "include";
    for (std::size_t at = code.find(word); at != std::string::npos; at = code.find(word, at + 1)) {
      const std::size_t before = at == 0 ? std::string::npos : code.find_last_not_of(" \t", at - 1);
      const std::size_t open = code.find_first_not_of(" \t(", at + word.size());
      if (before == std::string::npos || open == std::string::npos) continue;
      if (code[before] != '#' && !code.substr(0, at).ends_with("__has_")) continue;
      if (code[open] == '<' || code[open] == '"') {
        const std::string name(code.substr(open + 1, code.find_first_of(">\"\n", open + 1) - open - 1));
        follow(name, code[open] == '"' ? beside : fs::path(), in_toolkit);
      } else if (!in_toolkit && code[before] == '#' && starts_line(code, before)) {
        found_.is_complete = false;
      }
    }
  }

  Includes finish() && {
    found_.uses_toolkit |= !found_.is_complete;
    found_.folders = own_;
    if (found_.uses_toolkit) found_.folders.insert(found_.folders.end(), toolkit().begin(), toolkit().end());
    return std::move(found_);
  }

 private:
  static bool starts_line(std::string_view code, std::size_t at) {
    const std::size_t before = at == 0 ? std::string::npos : code.find_last_not_of(" \t", at - 1);
    return before == std::string::npos || code[before] == '\n';
  }

  const Folders& toolkit() {
    if (!toolkit_) toolkit_ = find_toolkit_();
    return *toolkit_;
  }

  void follow(const std::string& name, const fs::path& beside, bool in_toolkit) {
    const auto embedded = std::ranges::find(embedded_headers(), name, &EmbeddedHeader::name);
    if (embedded != embedded_headers().end()) {
      if (seen_.insert(name).second) scan(embedded->text, {}, false);
      return;
    }
    if (!beside.empty() && read(beside / name, in_toolkit)) return;
    if (std::ranges::any_of(own_, [&](const fs::path& folder) { return read(folder / name, false); })) return;
    if (name.find_first_of("./") == std::string::npos) return;  // Such as <cmath>, for a host's compiler.
    if (std::ranges::any_of(toolkit(), [&](const fs::path& folder) { return read(folder / name, true); }))
      found_.uses_toolkit = true;
  }

  bool read(const fs::path& path, bool in_toolkit) {
    if (!is_file(path)) return false;
    std::error_code vanished;
    if (seen_.insert(fs::canonical(path, vanished).string()).second) {
      const std::string contents = contents_of(path);
      found_.digest = text("{:016x}", checksum(text("{}{}{:016x}", found_.digest, path.string(), checksum(contents))));
      scan(contents, path.parent_path(), in_toolkit);
    }
    return true;
  }

  Folders own_;
  const std::function<Folders()>& find_toolkit_;
  std::optional<Folders> toolkit_;
  std::set<std::string> seen_;
  Includes found_;
};

/// Whether the folder has some of CUDA's headers, and they are not another major version's.
bool suits(const fs::path& folder, int major) {
  std::ifstream header(folder / "cuda.h");
  constexpr std::string_view definition = "#define CUDA_VERSION ";
  for (std::string line; std::getline(header, line);) {
    if (line.starts_with(definition)) return line.substr(definition.size()).starts_with(std::to_string(major));
  }
  return std::ranges::any_of(std::array{"curand_kernel.h", "nv/target", "cccl/nv/target", "crt/mma.h"},
                             [&](const char* name) { return is_file(folder / name); });
}

Folders usual_folders(const std::vector<std::string>& libraries) {
  Folders folders;
  for (const std::string& library : libraries) {
    std::error_code vanished;
    const fs::path root = fs::canonical(library, vanished).parent_path().parent_path();
    folders.push_back(root / "include");
    // Each of CUDA 12's pip packages has a folder of its own.
    for (const char* package : {"cuda_runtime", "cuda_cccl", "cuda_nvcc", "curand"})
      folders.push_back(root.parent_path() / package / "include");
  }
  for (const char* name : {"CONDA_PREFIX", "CUDA_HOME", "CUDA_PATH"}) {
    const auto root = os::environment(name);
    if (!root) continue;
    for (const char* folder : {"include", "targets/x86_64-linux/include", "targets/sbsa-linux/include"})
      folders.push_back(fs::path(*root) / folder);
  }
  folders.insert(folders.end(), {"/usr/local/cuda/include", "/usr/include"});
  return folders;
}

}  // namespace

Includes find_includes(const std::string& code, const std::vector<std::string>& own,
                       const std::function<Folders()>& toolkit) {
  Folders folders;
  for (const std::string& folder : own) {
    std::error_code absent;
    if (!fs::is_directory(folder, absent)) fail<FileError>("jit: include_folders has {}, which is no folder", folder);
    folders.push_back(fs::absolute(folder));
  }
  Scanner scanner(std::move(folders), toolkit);
  scanner.scan(code, ".", false);
  return std::move(scanner).finish();
}

Folders toolkit_folders(int major, const std::vector<std::string>& libraries) {
  Folders candidates;
  const auto chosen = os::environment(variable);
  if (!chosen) candidates = usual_folders(libraries);
  std::istringstream list(chosen == "none" ? "" : chosen.value_or(""));
  for (std::string folder; std::getline(list, folder, ':');) candidates.emplace_back(folder);

  Folders folders;
  for (const fs::path& candidate : candidates) {
    if (!chosen && !suits(candidate, major)) continue;
    for (const fs::path& folder : {candidate, candidate / "cccl"}) {
      std::error_code absent;
      const fs::path real = fs::canonical(folder, absent);
      if (!absent && std::ranges::find(folders, real) == folders.end()) folders.push_back(real);
    }
  }
  return folders;
}

void explain_missing_header(const std::string& log, int major) {
  constexpr std::string_view complaint = "open source file \"";
  const std::size_t at = log.find(complaint);
  if (at == std::string::npos) return;
  const std::size_t first = at + complaint.size();
  const std::string header = log.substr(first, log.find('"', first) - first);
  const auto is = [&](std::initializer_list<std::string_view> starts) {
    return std::ranges::any_of(starts, [&](std::string_view start) { return header.starts_with(start); });
  };
  const auto advise = [&](std::string_view pip, std::string_view conda) {
    fail<LibraryError>(
        "the device code includes {}, which was not found. That of CUDA {} works: pip install {}{}, or conda install "
        "{}, or set {} to the toolkit's include folders.",
        header, major, pip, major == 12 ? "-cu12" : "", conda, variable);
  };
  if (is({"curand"})) advise("nvidia-curand", "libcurand-dev");
  if (is({"nv/", "cuda/", "cub/", "thrust/"})) advise("nvidia-cuda-cccl", "cuda-cccl");
  if (is({"crt/"})) advise(major == 12 ? "nvidia-cuda-nvcc" : "nvidia-cuda-crt", "cuda-crt");
  if (is({"cuda_", "cuda.h", "cuComplex.h", "cooperative_groups", "mma.h", "vector_", "math_constants.h"}))
    advise("nvidia-cuda-runtime", "cuda-cudart-dev");
}

}  // namespace gnomon::cuda
