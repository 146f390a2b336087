#pragma once

// Finds and opens numeric libraries on first use.

#include <functional>
#include <gnomon/runtime.hpp>
#include <optional>
#include <string>
#include <vector>

#include "core/shared.hpp"

namespace gnomon {

class Library;

struct LibraryRecipe {
  std::string name;
  /// The environment variable that gives the file to use, or "none".
  std::string variable;
  /// File names, the preferred first.
  std::vector<std::string> files;
  /// Where pip's packages put them, relative to site-packages.
  std::vector<std::string> package_folders;
  /// A function that the library must have.
  std::string symbol;
  /// Returns the version, or throws LibraryError to pass this copy over.
  std::function<std::string(const Library&)> check;
  /// The versions that work and the command that installs one.
  std::string advice;
  /// What some builds put before the name of every function.
  std::string other_prefix{};
  /// A function of another library for which this one has stand-ins. If the process has it, this one keeps to its own.
  std::string shadows{};
};

/// An open shared library. It is never closed.
class GNOMON_SHARED Library {
 public:
  /// Looks at the recipe's variable, the copies that the process holds, pip's packages, the conda prefix, the CUDA
  /// toolkit and the system, in that order. Throws LibraryError with what was wrong and the recipe's advice.
  static Library open(const LibraryRecipe& recipe);

  /// Opens another file of the same installation, from this library's folder.
  [[nodiscard]] std::optional<Library> sibling(const std::string& file) const;

  /// Null if there is no such function.
  template <class Function>
  [[nodiscard]] Function* find(const std::string& symbol) const {
    return reinterpret_cast<Function*>(address_of(symbol, false));
  }
  /// Throws LibraryError if there is no such function.
  template <class Function>
  [[nodiscard]] Function* get(const std::string& symbol) const {
    return reinterpret_cast<Function*>(address_of(symbol, true));
  }

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] const std::string& version() const { return version_; }

 private:
  Library(void* handle, std::string path) : handle_(handle), path_(std::move(path)) {}
  [[nodiscard]] void* address_of(const std::string& symbol, bool required) const;

  void* handle_;
  std::string path_;
  std::string version_;
  std::string prefix_;
};

/// Calls `open`, and reports the library that it returns or the error that it throws.
LibraryStatus status_of(const std::string& name, const std::function<Library()>& open);

}  // namespace gnomon

// Declares a member for a function of `library`, with the signature and the versioned name that its header gives it.
#define GNOMON_STRINGIFY(name) #name
#define GNOMON_FUNCTION(name) decltype(&::name) name = library.get<decltype(::name)>(GNOMON_STRINGIFY(name))
