#pragma once

// The way down to the vendors' libraries: Gnomon's loader, status checks, and the handles that a plan runs on.
// Include the vendor's header for its declarations. Nothing of the vendor's needs to be linked.

#include <bit>
#include <gnomon/plan.hpp>
#include <map>
#include <string>
#include <utility>
#include <vector>

namespace gnomon::bindings {

/// The copy of a library that Gnomon itself uses. It is never closed.
class GNOMON_API NativeLibrary {
 public:
  /// Takes a module's name in Python, such as "cublasLt" or "nvpl.fft". Throws LibraryError with what to install.
  explicit NativeLibrary(std::string_view name);

  /// Null if this version has no such function or variable.
  [[nodiscard]] void* find(const std::string& symbol) const;
  /// Throws LibraryError with what to install if this version has no such function or variable.
  [[nodiscard]] void* address(const std::string& symbol) const;
  template <class Function>
  [[nodiscard]] Function* get(const std::string& symbol) const {
    return reinterpret_cast<Function*>(address(symbol));
  }

  [[nodiscard]] const std::string& path() const;
  [[nodiscard]] const std::string& version() const;

 private:
  struct Opened;
  const Opened* opened_;
};

/// A vendor's function returned a status other than success.
class GNOMON_API StatusError : public LibraryError {
 public:
  StatusError(const std::string& message, int status) : LibraryError(message), status_(status) {}
  [[nodiscard]] int status() const { return status_; }

 private:
  int status_;
};

namespace detail {

// The compiler spells out the enumerators here, so the names are those of the user's own version of the header.
template <auto... Statuses>
const char* spelled() {
  return __PRETTY_FUNCTION__;
}

/// A number past an enum's range is no constant of that enum for Clang.
template <class Status, int Number>
constexpr auto status_or_number() {
  if constexpr (requires { typename std::integral_constant<Status, static_cast<Status>(Number)>; }) {
    return static_cast<Status>(Number);
  } else {
    return Number;
  }
}

template <class Status, int... Numbers>
const char* spelled(std::integer_sequence<int, Numbers...> /*numbers*/) {
  return spelled<status_or_number<Status, Numbers>()...>();
}

[[noreturn]] GNOMON_API void throw_status(int status, std::string_view call, std::string_view spelled_statuses);

}  // namespace detail

/// Throws StatusError, with the status's name, unless it is success.
template <class Status>
  requires std::is_enum_v<Status>
void check(Status status, std::string_view call) {
  if (status == Status{}) return;
  // The highest of any library is cuRAND's 999.
  detail::throw_status(static_cast<int>(status), call,
                       detail::spelled<Status>(std::make_integer_sequence<int, 1000>{}));
}

/// A step of a plan that is one call of a vendor's library.
struct GNOMON_API NativeStep {
  std::string library;        ///< As NativeLibrary takes it.
  std::string description{};  ///< Its line in the plan's describe().
  /// The plan's operands that the call takes, in the call's order, or "workspace" for an array of the plan's own.
  std::vector<std::string> operands{};
  std::size_t workspace_bytes = 0;
  std::map<std::string, std::uintptr_t, std::less<>> handles{};
  /// Keeps the handles valid, with or without the plan, and destroys them.
  std::shared_ptr<const void> owner{};

  /// Throws ValueError, with the names that there are, for any other.
  template <class Handle>
  [[nodiscard]] Handle get(std::string_view name) const {
    if constexpr (std::is_pointer_v<Handle>) {
      return std::bit_cast<Handle>(number(name));
    } else {
      return static_cast<Handle>(number(name));
    }
  }

 private:
  [[nodiscard]] std::uintptr_t number(std::string_view name) const;
};

/// The plan's steps on cuFFT, cuBLASLt and FFTW, in order. Plans are shared through the cache, so whatever can be
/// changed is a copy made for this call: changing it does not change the plan.
GNOMON_API std::vector<NativeStep> native_steps(const BasicPlan& plan);

}  // namespace gnomon::bindings

#define GNOMON_NATIVE_SYMBOL(function) #function
/// A pointer to `function` in `library`, with the signature and the versioned name that its header gives it.
#define GNOMON_NATIVE(library, function) (library).get<decltype(::function)>(GNOMON_NATIVE_SYMBOL(function))
/// Calls it and checks its status.
#define GNOMON_NATIVE_CALL(library, function, ...) \
  ::gnomon::bindings::check(GNOMON_NATIVE(library, function)(__VA_ARGS__), #function)
