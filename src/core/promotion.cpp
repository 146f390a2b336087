#include "core/promotion.hpp"

#include <algorithm>

namespace gnomon {
namespace {

/// The least floating type that holds every value of a real type, or for 64-bit integers comes closest.
Dtype floating_for(Dtype dtype) {
  if (is_floating(dtype)) return dtype;
  return size_of(dtype) == 1 ? Dtype::float16 : size_of(dtype) == 2 ? Dtype::float32 : Dtype::float64;
}

Dtype promoted_parts(Dtype a, Dtype b) {
  if (size_of(a) < size_of(b)) std::swap(a, b);
  // Both half types hold every value of a one-byte type.
  if (a == b || (is_floating(a) && size_of(a) > 1 && size_of(b) == 1)) return a;
  if (is_narrow(a) && is_narrow(b)) return Dtype::bfloat16;
  a = floating_for(a);
  b = floating_for(b);
  if (a != b && size_of(a) == size_of(b)) return Dtype::float32;
  return size_of(a) >= size_of(b) ? a : b;
}

}  // namespace

Dtype promoted(Dtype a, Dtype b) {
  const Dtype part = promoted_parts(real_dtype(a), real_dtype(b));
  return is_complex(a) || is_complex(b) ? complex_dtype(part) : part;
}

}  // namespace gnomon
