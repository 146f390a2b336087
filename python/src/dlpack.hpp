#pragma once

// The layout in memory of DLPack's structures, version 1, so that the build needs no header of theirs.

#include <cstdint>
#include <gnomon/adapters/dlpack.hpp>

namespace gnomon::python::dl {

struct Tensor {
  struct Place {
    std::int32_t device_type;
    std::int32_t device_id;
  };
  void* data;
  Place device;
  std::int32_t ndim;
  dlpack::Encoding dtype;
  const std::int64_t* shape;
  const std::int64_t* strides;
  std::uint64_t byte_offset;
};

struct Version {
  std::uint32_t major;
  std::uint32_t minor;
};

/// What a capsule named "dltensor" holds.
struct Managed {
  Tensor tensor;
  void* manager;
  void (*deleter)(Managed*);
};

/// What a capsule named "dltensor_versioned" holds.
struct Versioned {
  static constexpr std::uint64_t read_only = 1;
  static constexpr std::uint64_t copied = 2;
  static constexpr std::uint64_t padded = 4;
  Version version;
  void* manager;
  void (*deleter)(Versioned*);
  std::uint64_t flags;
  Tensor tensor;
};

/// What a type's __dlpack_c_exchange_api__ holds. The functions return zero, or set a Python error.
struct Exchange {
  Version version;
  const Exchange* older;
  void* allocate;
  void* export_managed;
  void* import_managed;
  int (*borrow)(void* object, Tensor* tensor);
  int (*current_stream)(std::int32_t device_type, std::int32_t device_id, void** stream);
};

inline constexpr std::int32_t cpu = 1;
inline constexpr std::int32_t cuda = 2;

}  // namespace gnomon::python::dl
