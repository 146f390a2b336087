#pragma once

// The little of libffi that Gnomon uses. It is opened on first use, so neither the build nor the import needs it.

#include <array>
#include <cstddef>
#include <cstdint>

#if __has_include(<ffi.h>)
#include <ffi.h>
#endif

namespace gnomon::python::ffi {

struct Type {
  std::size_t size;
  unsigned short alignment;
  unsigned short kind;
  Type** elements;
};

inline constexpr unsigned short structure = 13;
#if defined(__x86_64__)
inline constexpr int default_abi = 2;
#else
inline constexpr int default_abi = 1;
#endif

/// Room for an ffi_cif.
using Signature = std::array<std::uint64_t, 16>;
using Prepare = int(Signature*, int abi, unsigned count, Type* result, Type** arguments);
using Call = void(Signature*, void* function, void* result, void** arguments);

#if __has_include(<ffi.h>)
static_assert(default_abi == FFI_DEFAULT_ABI && structure == FFI_TYPE_STRUCT && sizeof(Signature) >= sizeof(ffi_cif));
static_assert(sizeof(Type) == sizeof(ffi_type) && offsetof(Type, kind) == offsetof(ffi_type, type) &&
              offsetof(Type, elements) == offsetof(ffi_type, elements));
#endif

}  // namespace gnomon::python::ffi
