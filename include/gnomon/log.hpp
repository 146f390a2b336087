#pragma once

#include <cstdint>
#include <functional>
#include <gnomon/export.hpp>
#include <string_view>

namespace gnomon {

/// `info` reports libraries, plans and compilations; `debug` adds each place searched and each cache hit on disk.
enum class LogLevel : std::uint8_t { off, info, debug };

/// May be called from any thread.
using MessageHandler = std::function<void(std::string_view)>;

/// The level starts as GNOMON_LOG gives it ("info" or "debug"), or off.
GNOMON_API void set_log_level(LogLevel level);
/// Replaces the handler of log messages and returns the old one. An empty handler writes to standard error.
GNOMON_API MessageHandler set_log_handler(MessageHandler handler);
/// The same for warnings, which are always delivered.
GNOMON_API MessageHandler set_warning_handler(MessageHandler handler);

}  // namespace gnomon
