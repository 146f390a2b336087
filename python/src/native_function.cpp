// The one call path of gnomon.bindings: a row of a signature table becomes a built-in function that calls through
// libffi.

#include <atomic>
#include <cstring>
#include <gnomon/bindings.hpp>
#include <mutex>
#include <utility>

#include "bindings.hpp"
#include "core/format.hpp"
#include "core/loader.hpp"
#include "native_value.hpp"

namespace gnomon::python {
namespace native {
namespace {

constexpr std::size_t most_parameters = 40;

const Library& libffi() {
  static const auto* const library = new Library(Library::open({
      .name = "libffi",
      .variable = "GNOMON_LIBFFI_LIBRARY",
      .files = {"libffi.so.8", "libffi.so.7"},
      .package_folders = {"../.."},
      .symbol = "ffi_prep_cif",
      .check = [](const Library&) { return "3"; },
      .advice = "gnomon.bindings needs version 3.3 or later: apt install libffi8, or conda install libffi.",
  }));
  return *library;
}

/// The tables name these by their first letter.
enum class Role : char {
  value = 'v',
  array = 'a',     ///< On the host, and only read.
  buffer = 'b',    ///< On the host, and written.
  output = 'o',    ///< Returned.
  updated = 'u',   ///< Returned, and may be given.
  created = 'c',   ///< An opaque structure that we allocate. Its address is returned.
  destroyed = 'd'  ///< One that we then free.
};

struct Parameter {
  std::string name;
  Role role;
  const Scalar* type;
  /// The parameter that gives an array's length, or -1; or the bytes of a created structure.
  std::int64_t extent;

  [[nodiscard]] bool is_returned() const {
    return role == Role::output || role == Role::updated || role == Role::created;
  }
};

class Function {
 public:
  /// `owner` is a gnomon.bindings._library.Library.
  Function(nb::object owner, std::string name, std::string doc, std::string symbol, std::string_view result,
           const nb::list& parameters)
      : owner_(std::move(owner)),
        name_(std::move(name)),
        doc_(std::move(doc)),
        symbol_(std::move(symbol)),
        returns_status_(result == "status"),
        result_(scalar_named(returns_status_ ? "int32" : result)) {
    if (parameters.size() > most_parameters) fail<ValueError>("{} has over {} parameters", symbol_, most_parameters);
    for (const nb::handle row : parameters) {
      parameters_.push_back({nb::cast<std::string>(row[0]), static_cast<Role>(nb::cast<std::string>(row[1]).at(0)),
                             &scalar_named(nb::cast<std::string>(row[2])), nb::cast<std::int64_t>(row[3])});
    }
    for (const bool optional : {false, true}) {
      for (std::size_t i = 0; i < parameters_.size(); ++i) {
        if (optional ? parameters_[i].role == Role::updated : !parameters_[i].is_returned()) inputs_.push_back(i);
      }
    }
    definition = {name_.c_str(), reinterpret_cast<PyCFunction>(reinterpret_cast<void*>(&enter)),
                  METH_FASTCALL | METH_KEYWORDS, doc_.c_str()};
  }

  PyMethodDef definition{};

 private:
  using Objects = std::array<PyObject*, most_parameters>;
  using Slots = std::array<Slot, most_parameters>;

  static PyObject* enter(PyObject* self, PyObject* const* arguments, Py_ssize_t count, PyObject* keywords) noexcept {
    try {
      auto& function = *static_cast<Function*>(PyCapsule_GetPointer(self, nullptr));
      return function.call(arguments, static_cast<std::size_t>(count), keywords).release().ptr();
    } catch (nb::python_error& error) {
      error.restore();
    } catch (...) {
      // Through nanobind, which knows our exceptions.
      const nb::object rethrow =
          nb::cpp_function([thrown = std::current_exception()] { std::rethrow_exception(thrown); });
      return PyObject_CallNoArgs(rethrow.ptr());
    }
    return nullptr;
  }

  /// Puts each argument at its parameter's index.
  void arrange(PyObject* const* arguments, std::size_t count, PyObject* keywords, Objects& given) const {
    if (count > inputs_.size()) fail<TypeError>("{} takes {} arguments, but got {}", name_, inputs_.size(), count);
    for (std::size_t i = 0; i < inputs_.size(); ++i) given[inputs_[i]] = i < count ? arguments[i] : nullptr;
    for (Py_ssize_t k = 0; keywords != nullptr && k < PyTuple_GET_SIZE(keywords); ++k) {
      const auto keyword = nb::cast<std::string_view>(nb::handle(PyTuple_GET_ITEM(keywords, k)));
      const auto is_named = [&](std::size_t i) { return parameters_[i].name == keyword; };
      // Keywords mostly come in order.
      auto found = inputs_.begin() + std::min(static_cast<Py_ssize_t>(count) + k, std::ssize(inputs_));
      if (found == inputs_.end() || !is_named(*found)) found = std::ranges::find_if(inputs_, is_named);
      if (found == inputs_.end()) fail<TypeError>("{} has no argument '{}'", name_, keyword);
      if (given[*found] != nullptr) fail<TypeError>("{} got '{}' twice", name_, keyword);
      given[*found] = arguments[count + static_cast<std::size_t>(k)];
    }
    for (std::size_t i = count; i < inputs_.size(); ++i) {
      const Parameter& parameter = parameters_[inputs_[i]];
      if (given[inputs_[i]] == nullptr && parameter.role != Role::updated)
        fail<TypeError>("{} is missing its argument '{}'", name_, parameter.name);
    }
  }

  /// What a parameter that is not passed by value points to.
  void* target(std::size_t index, const Objects& given, Slot& output, Borrowed& borrowed) const {
    const Parameter& parameter = parameters_[index];
    const Argument argument{name_, parameter.name};
    const auto length = [&] {
      std::int64_t least = 0;
      if (parameter.extent < 0) return least;
      const auto counter = static_cast<std::size_t>(parameter.extent);
      store({name_, parameters_.at(counter).name}, *parameters_[counter].type, given[counter], &least);
      return least;
    };
    output = {};
    switch (parameter.role) {
      case Role::array: return borrowed.array(argument, *parameter.type, given[index], length());
      case Role::buffer: return borrowed.buffer(argument, *parameter.type, given[index], length());
      case Role::updated:
        if (given[index] != nullptr) store(argument, *parameter.type, given[index], &output);
        return &output;
      case Role::created: {
        const auto made = pointer_from<void*>(owner_.attr("allocate")(parameter.extent));
        std::memcpy(&output, static_cast<const void*>(&made), sizeof made);
        return made;
      }
      case Role::destroyed:
        store(argument, *parameter.type, given[index], &output);
        borrowed.keep(owner_.attr("release")(nb::handle(given[index]), name_));
        return pointer_from<void*>(load(*parameter.type, output));
      default: return &output;
    }
  }

  ffi::Type* describe(const Scalar& type) {
    auto* const plain = libffi().get<ffi::Type>("ffi_type_" + std::string(type.ffi_name));
    if (type.kind != Scalar::Kind::complex) return plain;
    // A function's complex values are all of one precision.
    complex_parts_ = {plain, plain, nullptr};
    complex_ = {0, 0, ffi::structure, complex_parts_.data()};
    return &complex_;
  }

  void* resolve() {
    void* const address = pointer_from<void*>(owner_.attr("address")(symbol_));
    std::call_once(prepared_, [&] {
      ffi_call_ = libffi().get<ffi::Call>("ffi_call");
      types_.clear();
      for (const Parameter& parameter : parameters_)
        types_.push_back(describe(parameter.role == Role::value ? *parameter.type : scalar_named("intp")));
      if (libffi().get<ffi::Prepare>("ffi_prep_cif")(&signature_, ffi::default_abi,
                                                     static_cast<unsigned>(types_.size()), describe(result_),
                                                     types_.data()) != 0)
        fail<LibraryError>("libffi does not take the signature of {}", symbol_);
    });
    address_.store(address, std::memory_order_release);
    return address;
  }

  nb::object call(PyObject* const* arguments, std::size_t count, PyObject* keywords) {
    Objects given;
    arrange(arguments, count, keywords, given);
    void* address = address_.load(std::memory_order_acquire);
    if (address == nullptr) address = resolve();

    Slots values;
    Slots outputs;
    std::array<void*, most_parameters> pointers;
    Borrowed borrowed;
    for (std::size_t i = 0; i < parameters_.size(); ++i) {
      const Parameter& parameter = parameters_[i];
      pointers[i] = &values[i];
      if (parameter.role == Role::value) {
        store({name_, parameter.name}, *parameter.type, given[i], &values[i]);
      } else {
        void* const pointer = target(i, given, outputs[i], borrowed);
        std::memcpy(&values[i], static_cast<const void*>(&pointer), sizeof pointer);
      }
    }
    Slot result{};
    {
      const nb::gil_scoped_release released;
      ffi_call_(&signature_, address, &result, pointers.data());
    }
    return results(result, outputs);
  }

  [[nodiscard]] nb::object results(const Slot& result, const Slots& outputs) const {
    std::int32_t status = 0;
    if (returns_status_) std::memcpy(&status, &result, sizeof status);
    std::vector<nb::object> all;
    if (!returns_status_ && result_.kind != Scalar::Kind::none) all.push_back(load(result_, result));
    for (std::size_t i = 0; i < parameters_.size(); ++i) {
      if (parameters_[i].is_returned()) all.push_back(load(*parameters_[i].type, outputs[i]));
      if (status != 0 && parameters_[i].role == Role::created)
        owner_.attr("release")(std::exchange(all.back(), nb::none()), name_);
    }
    if (status == 0 && all.size() < 2) return all.empty() ? nb::none() : all.front();
    nb::list list;
    for (const nb::object& value : all) list.append(value);
    if (status != 0) owner_.attr("check_status")(status, symbol_, nb::tuple(list));
    return nb::tuple(list);
  }

  nb::object owner_;
  std::string name_;
  std::string doc_;
  std::string symbol_;
  bool returns_status_;
  const Scalar& result_;
  std::vector<Parameter> parameters_;
  /// The parameters that Python gives, in its order.
  std::vector<std::size_t> inputs_;

  std::atomic<void*> address_ = nullptr;
  std::once_flag prepared_;
  ffi::Call* ffi_call_ = nullptr;
  ffi::Signature signature_{};
  std::vector<ffi::Type*> types_;
  std::array<ffi::Type*, 3> complex_parts_{};
  ffi::Type complex_{};
};

}  // namespace
}  // namespace native

void bind_native(nb::module_& module) {
  using bindings::NativeLibrary;
  nb::class_<NativeLibrary>(module, "NativeLibrary")
      .def(nb::init<std::string_view>(), nb::call_guard<nb::gil_scoped_release>())
      .def("address",
           [](const NativeLibrary& library, const std::string& symbol) {
             return reinterpret_cast<std::uintptr_t>(library.address(symbol));
           })
      .def_prop_ro("path", &NativeLibrary::path)
      .def_prop_ro("version", &NativeLibrary::version);
  module.def("native_function", [](const nb::object& owner, const std::string& name, const std::string& doc,
                                   const std::string& symbol, std::string_view result, const nb::list& parameters) {
    auto* const function = new native::Function(owner, name, doc, symbol, result, parameters);
    const nb::object self = nb::steal(PyCapsule_New(function, nullptr, [](PyObject* capsule) {
      delete static_cast<native::Function*>(PyCapsule_GetPointer(capsule, nullptr));
    }));
    return nb::steal(PyCFunction_NewEx(&function->definition, self.ptr(), nb::object(owner.attr("module")).ptr()));
  });
}

}  // namespace gnomon::python
