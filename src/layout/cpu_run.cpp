#include "layout/cpu_run.hpp"

#include <cstring>

#if defined(__x86_64__)
#include <emmintrin.h>
#endif

namespace gnomon::layout {
namespace {

constexpr std::int64_t cache_line = 64;

/// Only whole lines of the cache are streamed: memory takes a part of one very slowly.
void stream(std::byte* to, const std::byte* from, std::int64_t bytes) {
  auto done = static_cast<std::int64_t>(-reinterpret_cast<std::uintptr_t>(to) % cache_line);
  std::memmove(to, from, done);
#if defined(__x86_64__)
  for (; done + cache_line <= bytes; done += cache_line) {
    for (std::int64_t at = done; at < done + cache_line; at += 16) {
      _mm_stream_si128(reinterpret_cast<__m128i*>(to + at),
                       _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + at)));
    }
  }
#endif
  std::memmove(to + done, from + done, bytes - done);
}

}  // namespace

RunWriter::RunWriter(const CopyProblem& problem, bool streams)
    : to_bytes(static_cast<std::int64_t>(size_of(problem.destination.dtype))),
      from_bytes(static_cast<std::int64_t>(size_of(problem.source.dtype))),
      convert_(run_converter(problem.destination.dtype, problem.source.dtype)),
      scaling_{problem.scale, problem.source.conjugate},
      streams_(streams && problem.is_verbatim()) {}

void RunWriter::write(std::byte* to, std::int64_t to_stride, const std::byte* from, std::int64_t from_stride,
                      std::int64_t count) const {
  if (streams_ && to_stride == 1 && from_stride == 1 && count * to_bytes >= 4 * cache_line) {
    stream(to, from, count * to_bytes);
  } else {
    convert_(to, to_stride, from, from_stride, count, scaling_);
  }
}

void RunWriter::finish() const {
#if defined(__x86_64__)
  if (streams_) _mm_sfence();
#endif
}

}  // namespace gnomon::layout
