#pragma once

#include <gnomon/dims.hpp>
#include <gnomon/dtype.hpp>

namespace gnomon {

/// Where memory lives and work runs: the host, or one GPU.
class Device {
 public:
  constexpr Device() = default;
  static constexpr Device cpu() { return {}; }
  GNOMON_API static Device cuda(int index = 0);
  /// Reads "cpu", "cuda" or "cuda:N".
  GNOMON_API static Device parse(std::string_view text);

  [[nodiscard]] constexpr bool is_cpu() const { return index_ < 0; }
  [[nodiscard]] constexpr bool is_cuda() const { return index_ >= 0; }
  /// The GPU's number, or -1 for the host.
  [[nodiscard]] constexpr int index() const { return index_; }
  friend constexpr bool operator==(Device, Device) = default;

 private:
  int index_ = -1;
};

/// The alignment, in bytes, of the arrays that Gnomon allocates, and the largest that a Spec records.
inline constexpr std::size_t max_alignment = 256;

/// Everything about an array but its address. Plans are made from specs.
struct GNOMON_API Spec {
  Dtype dtype = Dtype::float32;
  Dims shape{};
  Dims strides{};  ///< In elements. They may be negative, and in an input zero.
  Device device{};
  std::size_t alignment = max_alignment;  ///< Of the first element's address, in bytes.
  bool conjugate = false;                 ///< The values are the conjugates of what memory holds.

  /// A dense array in C order.
  static Spec contiguous(Dtype dtype, const Dims& shape, Device device = {});
  /// A dense array whose axes lie in memory as `order` lists them, outermost first.
  static Spec ordered(Dtype dtype, const Dims& shape, const Dims& order, Device device = {});

  [[nodiscard]] int rank() const { return static_cast<int>(shape.size()); }
  /// The number of elements.
  [[nodiscard]] std::int64_t size() const;
  /// size() times the element's size.
  [[nodiscard]] std::size_t bytes() const { return static_cast<std::size_t>(size()) * size_of(dtype); }
  /// The axes from the outermost in memory to the innermost.
  [[nodiscard]] Dims axis_order() const;
  /// True when the elements fill a block of memory in C order.
  [[nodiscard]] bool is_contiguous() const;
  /// True when the elements fill a block of memory, upwards from the first, in some order of the axes.
  [[nodiscard]] bool is_dense() const;
  /// The same elements with axis `axes[i]` as axis i, as numpy.transpose gives them.
  [[nodiscard]] Spec permuted(const Dims& axes) const;
  /// Throws ValueError unless the extents, strides and alignment can describe memory: at most 2^62 bytes.
  void validate() const;

  friend bool operator==(const Spec&, const Spec&) = default;
};

/// Such as "cuda:0".
GNOMON_API std::string to_string(Device device);
/// Such as "float32 (3, 4) on cpu". Strides are shown when they are not C order's.
GNOMON_API std::string to_string(const Spec& spec);

}  // namespace gnomon
