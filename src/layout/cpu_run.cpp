#include "layout/cpu_run.hpp"

#include <cstring>

#if defined(__x86_64__)
#include <immintrin.h>
#endif

namespace gnomon::layout {
namespace {

constexpr std::int64_t cache_line = 64;

#if defined(__x86_64__)
[[gnu::target("avx512f")]] void stream_64_bytes(std::byte* to, const std::byte* from, std::int64_t bytes) {
  for (std::int64_t at = 0; at < bytes; at += 64) {
    _mm512_stream_si512(reinterpret_cast<__m512i*>(to + at), _mm512_loadu_si512(from + at));
  }
}

void stream_16_bytes(std::byte* to, const std::byte* from, std::int64_t bytes) {
  for (std::int64_t at = 0; at < bytes; at += 16) {
    _mm_stream_si128(reinterpret_cast<__m128i*>(to + at), _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + at)));
  }
}
#endif

/// Only whole lines of the cache are streamed: memory takes a part of one very slowly.
void stream([[maybe_unused]] int vector_bytes, std::byte* to, const std::byte* from, std::int64_t bytes) {
  auto done = static_cast<std::int64_t>(-reinterpret_cast<std::uintptr_t>(to) % cache_line);
  std::memmove(to, from, done);
#if defined(__x86_64__)
  const std::int64_t whole = (bytes - done) / cache_line * cache_line;
  (vector_bytes == 64 ? stream_64_bytes : stream_16_bytes)(to + done, from + done, whole);
  done += whole;
#endif
  std::memmove(to + done, from + done, bytes - done);
}

}  // namespace

RunWriter::RunWriter(const CopyProblem& problem, CpuCopyMethod method)
    : to_bytes(static_cast<std::int64_t>(size_of(problem.destination.dtype))),
      from_bytes(static_cast<std::int64_t>(size_of(problem.source.dtype))),
      convert_(run_converter(problem.destination.dtype, problem.source.dtype)),
      scaling_{problem.scale, problem.source.conjugate},
      vector_bytes_(method.vector_bytes),
      streams_(method.streams && problem.is_verbatim()) {}

void RunWriter::write(std::byte* to, std::int64_t to_stride, const std::byte* from, std::int64_t from_stride,
                      std::int64_t count) const {
  if (streams_ && to_stride == 1 && from_stride == 1 && count * to_bytes >= 4 * cache_line) {
    stream(vector_bytes_, to, from, count * to_bytes);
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
