#include <array>

#include "cuda/jit.hpp"

namespace gnomon::cuda {

std::string device_type(Dtype dtype) {
  if (is_complex(dtype)) return "gnomon::device::Complex<" + device_type(real_dtype(dtype)) + ">";
  constexpr std::array names{"bool",
                             "signed char",
                             "short",
                             "int",
                             "long long",
                             "unsigned char",
                             "unsigned short",
                             "unsigned",
                             "unsigned long long",
                             "gnomon::device::Float4E2M1",
                             "unsigned char",
                             "gnomon::device::Float8E4M3",
                             "gnomon::device::Float8E5M2",
                             "gnomon::device::Half",
                             "gnomon::device::BFloat16",
                             "float",
                             "double"};
  static_assert(names.size() == static_cast<std::size_t>(Dtype::complex32));
  return names.at(static_cast<std::size_t>(dtype));
}

}  // namespace gnomon::cuda
