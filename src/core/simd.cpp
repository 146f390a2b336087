#include "core/simd.hpp"

#include "core/os.hpp"

namespace gnomon {
namespace {

int widest_supported() {
#if defined(__x86_64__)
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return 16;
  const bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                      __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
  return avx512 ? 64 : 32;
#else
  return 16;
#endif
}

}  // namespace

int simd_bytes() {
  static const int bytes = [] {
    const auto cap = os::environment("GNOMON_SIMD_BYTES");
    return std::min(widest_supported(), cap == "16" ? 16 : cap == "32" ? 32 : 64);
  }();
  return bytes;
}

}  // namespace gnomon
