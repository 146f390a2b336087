#pragma once

#include <algorithm>
#include <initializer_list>

#include "core/format.hpp"

namespace gnomon {

using ProviderNames = std::initializer_list<std::string_view>;

/// Throws ValueError unless `provider` is empty or one of those that `device` has.
inline void require_provider(std::string_view operation, std::string_view provider, Device device, ProviderNames on_cpu,
                             ProviderNames on_gpu) {
  const ProviderNames known = device.is_cpu() ? on_cpu : on_gpu;
  if (provider.empty() || std::ranges::find(known, provider) != known.end()) return;
  std::string names;
  for (const std::string_view name : known) names += text("{}'{}'", names.empty() ? "" : " or ", name);
  fail<ValueError>("{}: there is no provider '{}' on {}; expected {}", operation, provider, device, names);
}

}  // namespace gnomon
