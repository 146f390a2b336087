#pragma once

// Compiled kernels on disk. A cache that is damaged, full or read-only costs time and nothing else.

#include <cstdint>
#include <optional>
#include <string>

namespace gnomon::cuda {

/// FNV-1a.
std::uint64_t checksum(std::string_view bytes);

std::optional<std::string> read_disk_cache(std::string_view key);
void write_disk_cache(std::string_view key, std::string_view value);

}  // namespace gnomon::cuda
