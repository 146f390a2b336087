#pragma once

// Loops that are written once, on the compiler's vector types, and compiled for each instruction set.

namespace gnomon {

/// The width in bytes of the vectors to use: 64, 32 or 16. GNOMON_SIMD_BYTES can lower it.
int simd_bytes();

namespace detail {

template <class T, int Bytes>
struct VectorOf {
  using type [[gnu::vector_size(Bytes)]] = T;
};

// `flatten` inlines all that the body calls, so it takes this function's instruction set. Nothing that is shared with
// other code is ever compiled for instructions that the processor may lack.
#if defined(__x86_64__)
template <class Body>
[[gnu::target("avx512f,avx512dq,avx512bw,avx512vl,avx2,fma"), gnu::flatten]] void with_64_bytes(const Body& body) {
  body.template operator()<64>();
}
template <class Body>
[[gnu::target("avx2,fma"), gnu::flatten]] void with_32_bytes(const Body& body) {
  body.template operator()<32>();
}
#endif
template <class Body>
[[gnu::flatten]] void with_16_bytes(const Body& body) {
  body.template operator()<16>();
}

}  // namespace detail

template <class T, int Bytes>
using Vector = typename detail::VectorOf<T, Bytes>::type;

/// Calls `body`, a lambda such as `[&]<int Bytes>() {...}`, with Bytes = `bytes`, which is at most simd_bytes().
template <class Body>
void with_simd([[maybe_unused]] int bytes, const Body& body) {
#if defined(__x86_64__)
  if (bytes == 64) {
    detail::with_64_bytes(body);
    return;
  }
  if (bytes == 32) {
    detail::with_32_bytes(body);
    return;
  }
#endif
  detail::with_16_bytes(body);
}

/// The same with at most 32 bytes, for a body that compares vectors: g++ compares those of 64 lane by lane unless the
/// function that holds the comparison was itself declared for their instruction set.
template <class Body>
void with_simd_up_to_32(const Body& body) {
#if defined(__x86_64__)
  if (simd_bytes() >= 32) {
    detail::with_32_bytes(body);
    return;
  }
#endif
  detail::with_16_bytes(body);
}

/// The same with the widest vectors.
template <class Body>
void with_simd(const Body& body) {
  with_simd(simd_bytes(), body);
}

}  // namespace gnomon
