#pragma once

// Python's objects as the arguments of C functions, and back.

#include <cstddef>
#include <memory_resource>
#include <vector>

#include "casters.hpp"
#include "ffi.hpp"

namespace gnomon::python::native {

/// A C type that is passed by value, under its name in the tables.
struct Scalar {
  enum class Kind : std::uint8_t { none, signed_integer, unsigned_integer, address, real, complex, text };
  std::string_view name;
  Kind kind;
  std::size_t size;
  std::string_view ffi_name;
};

const Scalar& scalar_named(std::string_view name);

/// Room for any scalar.
struct alignas(16) Slot {
  std::array<std::byte, 16> bytes;
};

/// Says which argument an error is about.
struct Argument {
  const std::string& function;
  const std::string& name;
  const char* part = "";
};

/// The memory that a call's arguments point into.
class Borrowed {
 public:
  /// An address, or a sequence of at least `least` values, which is copied. An empty one is a null pointer.
  void* array(const Argument& argument, const Scalar& element, PyObject* given, std::int64_t least);
  /// An address, or a writable buffer of at least `least` elements.
  void* buffer(const Argument& argument, const Scalar& element, PyObject* given, std::int64_t least);
  void keep(nb::object object) { objects_.push_back(std::move(object)); }

 private:
  std::vector<nb::object> objects_;
  /// Enough that the usual call allocates nothing.
  std::array<std::byte, 1024> room_;
  std::pmr::monotonic_buffer_resource copies_{room_.data(), room_.size()};
};

/// Throws TypeError, or OverflowError for a number that the type cannot hold.
void store(const Argument& argument, const Scalar& type, PyObject* given, void* into);
nb::object load(const Scalar& type, const Slot& from);

}  // namespace gnomon::python::native
