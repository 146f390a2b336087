#include "cuda/disk_cache.hpp"

#include <algorithm>
#include <chrono>
#include <fstream>
#include <gnomon/runtime.hpp>
#include <utility>

#include "core/log.hpp"
#include "core/os.hpp"

// A file is one line, "gnomon-kernel VERSION KEY_BYTES VALUE_CHECKSUM", then the key, then the value.
// The whole key is stored, so two keys with one file name cannot be confused.

namespace gnomon {
namespace {

namespace fs = std::filesystem;

constexpr int format_version = 1;
constexpr std::size_t size_limit = std::size_t{1} << 30;
constexpr const char* extension = ".kernel";

/// Empty when the cache is turned off.
fs::path cache_folder() {
  if (const auto chosen = os::environment("GNOMON_CACHE_DIR"))
    return *chosen == "none" ? fs::path() : fs::path(*chosen);
  if (const auto caches = os::environment("XDG_CACHE_HOME")) return fs::path(*caches) / "gnomon";
  if (const auto home = os::environment("HOME")) return fs::path(*home) / ".cache" / "gnomon";
  return {};
}

fs::path file_for(const fs::path& folder, std::string_view key) {
  return folder / text("{:016x}{}", cuda::checksum(key), extension);
}

std::string first_line(std::string_view key, std::string_view value) {
  return text("gnomon-kernel {} {} {:016x}\n", format_version, key.size(), cuda::checksum(value));
}

struct StoredFile {
  fs::path path;
  fs::file_time_type used;
  std::size_t bytes;
};

std::vector<StoredFile> stored_files(const fs::path& folder, const char* ending = extension) {
  std::vector<StoredFile> files;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    std::error_code vanished;
    if (entry->path().extension() != ending) continue;
    const std::size_t bytes = entry->file_size(vanished);
    if (!vanished) files.push_back({entry->path(), entry->last_write_time(vanished), bytes});
  }
  return files;
}

void remove_oldest(const fs::path& folder, std::size_t bytes_to_keep) {
  std::vector<StoredFile> files = stored_files(folder);
  std::ranges::sort(files, std::greater{}, &StoredFile::used);
  std::size_t total = 0;
  for (const StoredFile& file : files) {
    total += std::max<std::size_t>(file.bytes, 1);
    std::error_code ignored;
    if (total > bytes_to_keep) fs::remove(file.path, ignored);
  }
  // What killed writers left. A newer one may be in use.
  const auto yesterday = fs::file_time_type::clock::now() - std::chrono::hours(24);
  for (const StoredFile& file : stored_files(folder, ".partial")) {
    std::error_code ignored;
    if (file.used < yesterday && file.path.filename().string().starts_with(".gnomon-")) fs::remove(file.path, ignored);
  }
}

}  // namespace

std::uint64_t cuda::checksum(std::string_view bytes) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char byte : bytes) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  return hash;
}

std::optional<std::string> cuda::read_disk_cache(std::string_view key) {
  const fs::path folder = cache_folder();
  if (folder.empty()) return std::nullopt;
  const fs::path path = file_for(folder, key);
  std::error_code error;
  if (!fs::is_regular_file(path, error)) return std::nullopt;
  // The size is the open file's, since another process may put a new file under the name at any time.
  std::ifstream file(path, std::ios::binary | std::ios::ate);
  const std::streamsize size = file.tellg();
  if (size < 0 || std::cmp_greater(size, size_limit)) return std::nullopt;
  std::string contents(static_cast<std::size_t>(size), '\0');
  if (!file.seekg(0).read(contents.data(), size)) return std::nullopt;

  const std::size_t key_start = contents.find('\n') + 1;
  if (contents.compare(key_start, key.size(), key) != 0) return std::nullopt;
  std::string value = contents.substr(key_start + key.size());
  if (!contents.starts_with(first_line(key, value))) return std::nullopt;
  fs::last_write_time(path, fs::file_time_type::clock::now(), error);
  return value;
}

void cuda::write_disk_cache(std::string_view key, std::string_view value) {
  const fs::path folder = cache_folder();
  if (folder.empty()) return;
  std::error_code ignored;
  fs::create_directories(folder, ignored);
  const std::string contents = first_line(key, value).append(key).append(value);
  try {
    os::write_atomically(file_for(folder, key), false, [&](std::FILE* file) {
      static_cast<void>(std::fwrite(contents.data(), 1, contents.size(), file));
    });
    remove_oldest(folder, size_limit);
  } catch (const FileError& error) {
    log(LogLevel::info, "the kernel was not cached: {}", error.what());
  }
}

CacheStatus kernel_cache_status() {
  CacheStatus status{.limit = size_limit, .folder = cache_folder().string()};
  for (const StoredFile& file : stored_files(status.folder)) {
    ++status.entries;
    status.bytes += file.bytes;
  }
  return status;
}

void clear_kernel_cache() { remove_oldest(cache_folder(), 0); }

}  // namespace gnomon
