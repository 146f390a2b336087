#include <array>
#include <gnomon/dtype.hpp>

#include "core/format.hpp"

namespace gnomon {
namespace {

constexpr auto names = std::to_array<std::string_view>({"bool",
                                                        "int8",
                                                        "int16",
                                                        "int32",
                                                        "int64",
                                                        "uint8",
                                                        "uint16",
                                                        "uint32",
                                                        "uint64",
                                                        "float4_e2m1fn",
                                                        "float4_e2m1fn_x2",
                                                        "float8_e4m3fn",
                                                        "float8_e5m2",
                                                        "float16",
                                                        "bfloat16",
                                                        "float32",
                                                        "float64",
                                                        "complex32",
                                                        "complex64",
                                                        "complex128"});
static_assert(names.size() == static_cast<std::size_t>(Dtype::complex128) + 1);

}  // namespace

std::string_view name_of(Dtype dtype) { return names.at(static_cast<std::size_t>(dtype)); }

Dtype dtype_named(std::string_view name) {
  const auto* found = std::find(names.begin(), names.end(), name);
  if (found == names.end()) fail<TypeError>("'{}' is not a dtype that Gnomon supports", name);
  return static_cast<Dtype>(found - names.begin());
}

}  // namespace gnomon
