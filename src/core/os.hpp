#pragma once

// All that Gnomon asks of the operating system beyond the standard library.

#include <cstdio>
#include <filesystem>
#include <functional>
#include <mutex>
#include <optional>
#include <string>

#include "core/shared.hpp"

namespace gnomon::os {

/// The value of an environment variable, unless it is unset or empty.
std::optional<std::string> environment(const char* name);

/// Sets one that is unset. Only for a library that has no other switch, as other threads may be reading them.
GNOMON_SHARED void set_default_environment(const char* name, const char* value);

/// The cores that this process may run on, within its CPU quota.
int usable_cores();

/// Memory aligned to max_alignment, on huge pages when it is large. Null on failure. Release it with std::free.
void* allocate_aligned(std::size_t bytes);

/// Registers a function that the child of each later fork runs.
void after_fork_in_child(void (*function)());

/// A mutex that no thread holds across a fork, so the child finds what it guards whole.
/// It must live as long as the process, and no other may be locked while it is held.
/// Make it when the library loads: a child forked while another thread initialises a static waits for it forever.
class ForkSafeMutex : public std::mutex {
 public:
  ForkSafeMutex();
};

/// Opens a shared library, or with `only_if_loaded` finds one that is open. On failure returns null and sets `error`.
/// With the name of a function that it `shadows`, it is bound at once, and to its own symbols if the process has that.
void* open_library(const std::string& name, bool only_if_loaded, std::string& error, const std::string& shadows = {});
void* find_symbol(void* library, const char* name);
/// The file that holds the code at `address`.
std::string library_path(const void* address);

/// Has `write` fill a new file, then gives that file the name `path`. If anything fails, `path` is as it was.
/// With `durable`, the data reaches the disk before the name does. Throws FileError.
void write_atomically(const std::filesystem::path& path, bool durable, const std::function<void(std::FILE*)>& write);

}  // namespace gnomon::os
