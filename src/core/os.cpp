#include "core/os.hpp"

#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <random>
#include <vector>

#include "core/format.hpp"
#include "core/geometry.hpp"

namespace gnomon::os {
namespace {

namespace fs = std::filesystem;

struct ForkGuards {
  std::mutex list_mutex;
  std::vector<std::mutex*> mutexes;

  static ForkGuards& instance() {
    static auto* const guards = [] {
      auto* made = new ForkGuards;
      pthread_atfork(lock_all, unlock_all, unlock_all);
      return made;
    }();
    return *guards;
  }
  static void lock_all() {
    instance().list_mutex.lock();
    for (std::mutex* mutex : instance().mutexes) mutex->lock();
  }
  static void unlock_all() {
    for (std::mutex* mutex : instance().mutexes) mutex->unlock();
    instance().list_mutex.unlock();
  }
};

[[noreturn]] void fail_to_write(const fs::path& path, int error) {
  fail<FileError>("cannot write {}: {}", path.string(), std::generic_category().message(error));
}

void fill_and_close(std::FILE* file, const fs::path& path, bool durable, const std::function<void(std::FILE*)>& write) {
  try {
    write(file);
  } catch (...) {
    static_cast<void>(std::fclose(file));
    throw;
  }
  const bool written = std::fflush(file) == 0 && std::ferror(file) == 0 && (!durable || fsync(fileno(file)) == 0);
  const int error = errno;
  if (std::fclose(file) != 0 || !written) fail_to_write(path, written ? errno : error);
}

}  // namespace

std::optional<std::string> environment(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe)
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

void set_default_environment(const char* name, const char* value) {
  setenv(name, value, 0);  // NOLINT(concurrency-mt-unsafe)
}

int usable_cores() {
  cpu_set_t allowed;
  std::int64_t cores =
      sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : sysconf(_SC_NPROCESSORS_ONLN);
  std::int64_t quota = 0;
  std::int64_t period = 0;
  if (std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period && quota > 0 && period > 0) {
    cores = std::min(cores, divide_up(quota, period));
  }
  return static_cast<int>(std::max<std::int64_t>(cores, 1));
}

void* allocate_aligned(std::size_t bytes) {
  constexpr std::size_t huge_page = std::size_t{2} << 20;
  const bool large = bytes >= 2 * huge_page;
  void* memory = nullptr;
  if (posix_memalign(&memory, large ? huge_page : max_alignment, bytes) != 0) return nullptr;
  if (large) madvise(memory, bytes, MADV_HUGEPAGE);
  return memory;
}

void after_fork_in_child(void (*function)()) { pthread_atfork(nullptr, nullptr, function); }

ForkSafeMutex::ForkSafeMutex() {
  ForkGuards& guards = ForkGuards::instance();
  const std::lock_guard lock(guards.list_mutex);
  guards.mutexes.push_back(this);
}

void* open_library(const std::string& name, bool only_if_loaded, std::string& error, const std::string& shadows) {
  // Deep binding only where it is needed: it passes over a preloaded malloc.
  const int binding = shadows.empty()                                   ? RTLD_LAZY
                      : dlsym(RTLD_DEFAULT, shadows.c_str()) == nullptr ? RTLD_NOW
                                                                        : RTLD_NOW | RTLD_DEEPBIND;
  // A sanitizer would end the process.
  if ((binding & RTLD_DEEPBIND) != 0 && dlsym(RTLD_DEFAULT, "__interceptor_dlopen") != nullptr) {
    error = "under a sanitizer it cannot be kept apart from the library that has " + shadows;
    return nullptr;
  }
  void* library = dlopen(name.c_str(), binding | RTLD_LOCAL | (only_if_loaded ? RTLD_NOLOAD : 0));
  const char* reason = library == nullptr ? dlerror() : nullptr;  // NOLINT(concurrency-mt-unsafe): per thread in glibc
  error = reason == nullptr ? "" : reason;
  return library;
}

void* find_symbol(void* library, const char* name) { return dlsym(library, name); }

std::string library_path(const void* address) {
  Dl_info info{};
  return dladdr(address, &info) != 0 ? fs::path(info.dli_fname).lexically_normal().string() : "";
}

void write_atomically(const fs::path& path, bool durable, const std::function<void(std::FILE*)>& write) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (fs::is_directory(status)) fail_to_write(path, EISDIR);
  if (fs::exists(status) && !fs::is_regular_file(status)) {
    // A pipe or a device cannot be replaced, and holds nothing to lose.
    std::FILE* stream = std::fopen(path.c_str(), "wbe");
    if (stream == nullptr) fail_to_write(path, errno);
    fill_and_close(stream, path, false, write);
    return;
  }
  if (fs::exists(status) && access(path.c_str(), W_OK) != 0) fail_to_write(path, errno);

  // Through a symbolic link, it is the file that is replaced.
  const fs::path target = fs::exists(status) ? fs::canonical(path, error) : path;
  const fs::path partial = target.parent_path() / text(".gnomon-{}-{:08x}.partial", getpid(), std::random_device{}());
  std::FILE* file = std::fopen(partial.c_str(), "wbxe");
  if (file == nullptr) fail_to_write(path, errno);
  try {
    if (fs::exists(status)) fs::permissions(partial, status.permissions(), error);
    fill_and_close(file, path, durable, write);
    if (std::rename(partial.c_str(), target.c_str()) != 0) fail_to_write(path, errno);
  } catch (...) {
    fs::remove(partial, error);
    throw;
  }
}

}  // namespace gnomon::os
