#pragma once

#include <gnomon/log.hpp>

#include "core/format.hpp"
#include "core/shared.hpp"

namespace gnomon {

GNOMON_SHARED bool is_logged(LogLevel level);
GNOMON_SHARED void write_log(std::string_view message);
GNOMON_SHARED void warn(std::string_view message);

template <class... Args>
void log(LogLevel level, detail::Pattern<Args...> pattern, const Args&... arguments) {
  if (is_logged(level)) write_log(text<Args...>(pattern, arguments...));
}

}  // namespace gnomon
