#include "native_value.hpp"

#include <bit>
#include <complex>
#include <cstring>

#include "core/format.hpp"

namespace gnomon::python::native {
namespace {

static_assert(std::endian::native == std::endian::little, "An integer's first bytes stand for it in narrower types.");

using Kind = Scalar::Kind;

constexpr auto scalars = std::to_array<Scalar>({
    {"void", Kind::none, 1, "void"},
    {"int8", Kind::signed_integer, 1, "sint8"},
    {"int16", Kind::signed_integer, 2, "sint16"},
    {"int32", Kind::signed_integer, 4, "sint32"},
    {"int64", Kind::signed_integer, 8, "sint64"},
    {"uint8", Kind::unsigned_integer, 1, "uint8"},
    {"uint16", Kind::unsigned_integer, 2, "uint16"},
    {"uint32", Kind::unsigned_integer, 4, "uint32"},
    {"uint64", Kind::unsigned_integer, 8, "uint64"},
    {"intp", Kind::address, 8, "pointer"},
    {"float32", Kind::real, 4, "float"},
    {"float64", Kind::real, 8, "double"},
    {"complex64", Kind::complex, 8, "float"},
    {"complex128", Kind::complex, 16, "double"},
    {"str", Kind::text, 8, "pointer"},
});

[[noreturn]] void refuse(const Argument& argument, PyObject* given, std::string_view expected) {
  PyErr_Clear();
  fail<TypeError>("{}: {}{} is of type {}; it must be {}", argument.function, argument.part, argument.name,
                  Py_TYPE(given)->tp_name, expected);
}

/// An array of one integer can serve as an index too, but must not be taken for an address.
bool is_address(PyObject* given) {
  return PyLong_Check(given) || (PyIndex_Check(given) != 0 && PySequence_Check(given) == 0);
}

std::uint64_t integer(const Argument& argument, const Scalar& type, PyObject* given) {
  if (type.kind == Kind::address && !is_address(given)) refuse(argument, given, "an address, as an integer");
  int overflow = 0;
  const std::int64_t value = PyLong_AsLongLongAndOverflow(given, &overflow);
  if (value == -1 && overflow == 0 && PyErr_Occurred() != nullptr) refuse(argument, given, "an integer");
  const bool is_signed = type.kind == Kind::signed_integer;
  if (overflow == 0) {
    // A pointer may be negative, as an intptr_t is.
    const std::int64_t beyond = value >> std::min<std::size_t>(63, 8 * type.size - (is_signed ? 1 : 0));
    if (beyond == 0 || (beyond == -1 && type.kind != Kind::unsigned_integer)) return static_cast<std::uint64_t>(value);
  } else if (!is_signed && type.size == 8) {
    const std::uint64_t large = PyLong_AsUnsignedLongLong(nb::steal(PyNumber_Index(given)).ptr());
    if (PyErr_Occurred() == nullptr) return large;
    PyErr_Clear();
  }
  PyErr_SetString(PyExc_OverflowError, text("{}: {}{} is {}, which {} cannot hold", argument.function, argument.part,
                                            argument.name, nb::str(nb::handle(given)).c_str(), type.name)
                                           .c_str());
  nb::raise_python_error();
}

const char* characters(const Argument& argument, PyObject* given) {
  Py_ssize_t size = 0;
  const char* found = nullptr;
  if (PyUnicode_Check(given)) {
    found = PyUnicode_AsUTF8AndSize(given, &size);
    if (found == nullptr) nb::raise_python_error();
  } else if (PyBytes_Check(given)) {
    found = PyBytes_AsString(given);
    size = PyBytes_Size(given);
  } else {
    refuse(argument, given, "a string or its address");
  }
  if (std::strlen(found) != static_cast<std::size_t>(size))
    fail<ValueError>("{}: {} has a null character, which ends a C string", argument.function, argument.name);
  return found;
}

void* address(const Argument& argument, PyObject* given) {
  static const Scalar& type = scalar_named("intp");
  return std::bit_cast<void*>(integer(argument, type, given));
}

void require_length(const Argument& argument, std::int64_t length, std::int64_t least) {
  if (length < least)
    fail<ValueError>("{}: {} has {} elements; the call needs {}", argument.function, argument.name, length, least);
}

/// Whether a buffer's format is of a type's kind and size. Bytes serve for any type.
bool holds(const Py_buffer& view, const Scalar& element) {
  const std::string_view format = view.format;
  if (element.kind == Kind::none || format == "B") return true;
  const bool is_real = format.find_first_of("efdg") != std::string_view::npos;
  return static_cast<std::size_t>(view.itemsize) == element.size && is_real == (element.kind == Kind::real) &&
         format.find_first_of(">!O") == std::string_view::npos;
}

template <class T>
void put(void* into, T value) {
  std::memcpy(into, &value, sizeof value);
}

template <class T>
T take(const Slot& from) {
  T value;
  std::memcpy(static_cast<void*>(&value), &from, sizeof value);
  return value;
}

}  // namespace

const Scalar& scalar_named(std::string_view name) {
  const auto* const found = std::ranges::find(scalars, name, &Scalar::name);
  if (found == scalars.end()) fail<ValueError>("a table of bindings has the unknown type '{}'", name);
  return *found;
}

void store(const Argument& argument, const Scalar& type, PyObject* given, void* into) {
  if (type.kind == Kind::real) {
    const double value = PyFloat_AsDouble(given);
    if (value == -1 && PyErr_Occurred() != nullptr) refuse(argument, given, "a real number");
    type.size == 4 ? put(into, static_cast<float>(value)) : put(into, value);
  } else if (type.kind == Kind::complex) {
    const Py_complex parts = PyComplex_AsCComplex(given);
    if (parts.real == -1 && PyErr_Occurred() != nullptr) refuse(argument, given, "a number");
    const std::complex value(parts.real, parts.imag);
    type.size == 8 ? put(into, std::complex<float>(value)) : put(into, value);
  } else if (type.kind == Kind::text) {
    put<const void*>(into, is_address(given) ? address(argument, given) : characters(argument, given));
  } else {
    put(into, integer(argument, type, given));
  }
}

nb::object load(const Scalar& type, const Slot& from) {
  const std::size_t spare_bits = 64 - 8 * std::min<std::size_t>(type.size, 8);
  const std::uint64_t high = take<std::uint64_t>(from) << spare_bits;
  switch (type.kind) {
    case Kind::none: return nb::none();
    case Kind::signed_integer: return nb::int_(static_cast<std::int64_t>(high) >> spare_bits);
    case Kind::real: return nb::float_(type.size == 4 ? take<float>(from) : take<double>(from));
    case Kind::complex: {
      std::complex<double> value = take<std::complex<float>>(from);
      if (type.size == 16) value = take<std::complex<double>>(from);
      return nb::steal(PyComplex_FromDoubles(value.real(), value.imag()));
    }
    case Kind::text: return nb::str(high == 0 ? "" : take<const char*>(from));
    default: return nb::int_(high >> spare_bits);
  }
}

void* Borrowed::array(const Argument& argument, const Scalar& element, PyObject* given, std::int64_t least) {
  if (is_address(given)) return address(argument, given);
  if (element.kind == Kind::none) {
    // Not a copy, since a library may read them in a later call.
    nb::object held = nb::steal(PyMemoryView_FromObject(given));
    const Py_buffer* const view = held ? PyMemoryView_GET_BUFFER(held.ptr()) : nullptr;
    if (view == nullptr || PyBuffer_IsContiguous(view, 'C') == 0)
      refuse(argument, given, "contiguous bytes or their address");
    require_length(argument, view->len, least);
    keep(std::move(held));
    return view->buf;
  }
  // As a sequence, packed numbers would be taken apart into their bytes.
  const bool is_packed = element.size > 1 && (PyBytes_Check(given) || PyByteArray_Check(given));
  const nb::object items = nb::steal(PySequence_Check(given) != 0 && !is_packed ? PySequence_Tuple(given) : nullptr);
  if (!items) refuse(argument, given, "a sequence or an address");
  const std::size_t count = nb::len(nb::borrow<nb::tuple>(items));
  if (count == 0) return nullptr;
  require_length(argument, static_cast<std::int64_t>(count), least);
  // store() writes at least 8 bytes.
  auto* const first = static_cast<std::byte*>(copies_.allocate(count * element.size + sizeof(Slot), alignof(Slot)));
  const Argument each{argument.function, argument.name, "an element of "};
  for (std::size_t i = 0; i < count; ++i)
    store(each, element, PyTuple_GET_ITEM(items.ptr(), i), first + i * element.size);
  return first;
}

void* Borrowed::buffer(const Argument& argument, const Scalar& element, PyObject* given, std::int64_t least) {
  if (is_address(given)) return address(argument, given);
  nb::object held = nb::steal(PyMemoryView_FromObject(given));
  const Py_buffer* const view = held ? PyMemoryView_GET_BUFFER(held.ptr()) : nullptr;
  if (view == nullptr || view->readonly != 0 || PyBuffer_IsContiguous(view, 'C') == 0 || !holds(*view, element)) {
    refuse(
        argument, given,
        text("an address, or a writable contiguous array of {}", element.kind == Kind::none ? "bytes" : element.name));
  }
  require_length(argument, view->len / static_cast<Py_ssize_t>(element.size), least);
  keep(std::move(held));
  return view->buf;
}

}  // namespace gnomon::python::native
