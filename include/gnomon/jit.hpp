#pragma once

// Kernels of your own, compiled from text and launched by a program that was built without nvcc.

#include <gnomon/core.hpp>
#include <span>

namespace gnomon::cuda {
class Kernel;
}

namespace gnomon::jit {

struct Source {
  /// Of the `__global__` function, as C++ names it: "scale", or "my::scale<float, 4>".
  std::string name;
  /// CUDA C++17. It may include <gnomon/device/...>, the CUDA toolkit's headers and those of `include_folders`.
  std::string code;
  /// For NVRTC, one a string, such as "-DSIZE=64", "-std=c++20" or "-lineinfo".
  std::vector<std::string> options{};
  std::vector<std::string> include_folders{};
};

/// What a launch can check of a kernel's parameter.
struct Parameter {
  enum class Kind : std::uint8_t { other, integer, real, pointer, pointer_to_float, pointer_to_double };
  Kind kind = Kind::other;
  std::size_t bytes = 0;
  friend bool operator==(const Parameter&, const Parameter&) = default;
};

struct Binary {
  std::string cubin;
  /// The kernel's name in it.
  std::string symbol;
  std::vector<Parameter> parameters;
};

/// Machine code for an architecture such as 80, or 90, which means sm_90a. Needs no GPU, and uses the kernel cache.
/// Throws ValueError with the compiler's log, or LibraryError if NVRTC or a header of the toolkit is not installed.
GNOMON_API Binary compile(const Source& source, int architecture);

struct Launch {
  /// Each has one to three extents: x, y and z. A grid of no blocks does nothing.
  Dims grid{1};
  Dims block{1};
  /// Dynamic shared memory for each block, up to all that the GPU allows.
  std::size_t shared_bytes = 0;
  /// The blocks wait for one another, so they are all started at once.
  bool cooperative = false;
};

/// Refers to a view, which stands for its address, or to a value whose bytes the kernel gets.
struct Argument {
  explicit Argument(const ConstView& array) : view(&array), type{Parameter::Kind::pointer, sizeof(void*)} {}

  template <class T>
    requires(!std::is_base_of_v<ConstView, T>)
  explicit Argument(const T& object) : value(&object), type{kind_of<T>(), sizeof(object)} {
    static_assert(std::is_trivially_copyable_v<T> && !std::is_array_v<T>,
                  "a kernel takes views, pointers, numbers and trivially copyable structs");
  }

  const ConstView* view = nullptr;
  const void* value = nullptr;
  Parameter type;

 private:
  template <class T>
  static constexpr Parameter::Kind kind_of() {
    if (std::is_pointer_v<T> || std::is_null_pointer_v<T>) return Parameter::Kind::pointer;
    if (std::is_floating_point_v<T>) return Parameter::Kind::real;
    return std::is_integral_v<T> ? Parameter::Kind::integer : Parameter::Kind::other;
  }
};

/// A kernel that is loaded on one GPU. Copies share it, and threads and streams may launch it at once.
class GNOMON_API Kernel {
 public:
  /// Compiles for the context's GPU.
  Kernel(const Context& context, const Source& source);

  /// Queues the kernel on the context's stream. No argument is converted: each must have its parameter's size and kind.
  template <class... Arguments>
  void launch(const Context& context, const Launch& shape, const Arguments&... arguments) const {
    const std::array<Argument, sizeof...(Arguments)> list{Argument(arguments)...};
    launch_list(context, shape, list);
  }
  void launch_list(const Context& context, const Launch& shape, std::span<const Argument> arguments) const;

  /// For each thread. Local memory holds what the compiler could not keep in registers.
  [[nodiscard]] int registers() const;
  [[nodiscard]] std::size_t local_bytes() const;

 private:
  std::string name_;
  Device device_;
  std::vector<Parameter> parameters_;
  std::shared_ptr<const cuda::Kernel> loaded_;
};

}  // namespace gnomon::jit
