#pragma once

// Philox4x32-10, of Salmon, Moraes, Dror and Shaw (2011).

#include <gnomon/device/config.cuh>

namespace gnomon::kernels {

struct RandomBlock {
  unsigned words[4];
};

GNOMON_INLINE unsigned long long wide_product(unsigned a, unsigned b) {
#if defined(__CUDA_ARCH__)
  // From C++, the compiler adds a zero to each high word.
  unsigned long long product;
  asm("mul.wide.u32 %0, %1, %2;" : "=l"(product) : "r"(a), "r"(b));
  return product;
#else
  return static_cast<unsigned long long>(a) * b;
#endif
}

GNOMON_INLINE RandomBlock philox(RandomBlock counter, unsigned long long key) {
  auto low_key = static_cast<unsigned>(key);
  auto high_key = static_cast<unsigned>(key >> 32);
  GNOMON_UNROLL
  for (int round = 0; round < 10; ++round) {
    const unsigned long long first = wide_product(0xD2511F53U, counter.words[0]);
    const unsigned long long second = wide_product(0xCD9E8D57U, counter.words[2]);
    counter = {{static_cast<unsigned>(second >> 32) ^ counter.words[1] ^ low_key, static_cast<unsigned>(second),
                static_cast<unsigned>(first >> 32) ^ counter.words[3] ^ high_key, static_cast<unsigned>(first)}};
    low_key += 0x9E3779B9U;
    high_key += 0xBB67AE85U;
  }
  return counter;
}

/// The words of the counter lie as cuRAND has them.
GNOMON_INLINE RandomBlock philox(unsigned long long seed, unsigned long long subsequence, unsigned long long block) {
  return philox({{static_cast<unsigned>(block), static_cast<unsigned>(block >> 32), static_cast<unsigned>(subsequence),
                  static_cast<unsigned>(subsequence >> 32)}},
                seed);
}

}  // namespace gnomon::kernels
