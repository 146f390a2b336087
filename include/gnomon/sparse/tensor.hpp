#pragma once

#include <gnomon/sparse/format.hpp>
#include <gnomon/sparse/hook.hpp>
#include <optional>

namespace gnomon::sparse {

/// One of a tensor's arrays. It shares an Array, and borrows a view, whose memory must outlive the tensor.
class Storage {
 public:
  Storage() = default;
  // NOLINTBEGIN(google-explicit-constructor)
  Storage(Array array) : array_(std::move(array)) {}
  Storage(const View& view) : array_(view, nullptr) {}
  Storage(const ConstView& view) : array_({const_cast<void*>(view.data()), view.spec()}, nullptr), is_const_(true) {}
  // NOLINTEND(google-explicit-constructor)

  [[nodiscard]] const ConstView& view() const { return array_; }
  [[nodiscard]] bool is_const() const { return is_const_; }

 private:
  Array array_;
  bool is_const_ = false;
};

/// What a level stores. Only compressed and delta levels have positions, and the first level may leave them out.
struct LevelStorage {
  std::optional<Storage> positions{};
  std::optional<Storage> coordinates{};
};

struct Structure;

/// A shape, a format and the arrays that they call for, on one device. Copies share the arrays.
///
/// Its structure is validated once, and must not change afterwards; its values may. Coordinates may come in any order,
/// and elements that repeat add up.
class GNOMON_API Tensor {
 public:
  /// `levels` has an item for each of the format's. `values` may have any shape and strides, and is read in C order.
  /// Indices are shared if they are contiguous and all int32, or all int64, and are otherwise copied.
  /// It waits for the stream, and throws ValueError for an index that is out of range or positions that decrease.
  Tensor(const Context& context, const Format& format, const Dims& shape, const std::vector<LevelStorage>& levels,
         Storage values);
  /// For the library's own use.
  Tensor(std::shared_ptr<const Structure> structure, Storage values);

  static Tensor coo(const Context& context, const Dims& shape, const std::vector<Storage>& coordinates, Storage values);
  static Tensor csr(const Context& context, const Dims& shape, Storage positions, Storage columns, Storage values);
  static Tensor csc(const Context& context, const Dims& shape, Storage positions, Storage rows, Storage values);
  /// A dense array of any layout.
  static Tensor dense(const Context& context, const Storage& array);

  [[nodiscard]] const Format& format() const;
  [[nodiscard]] const Dims& shape() const;
  [[nodiscard]] Device device() const;
  [[nodiscard]] Dtype dtype() const { return values().dtype(); }
  [[nodiscard]] Dtype index_dtype() const;
  /// The number of values, padding included.
  [[nodiscard]] std::int64_t stored() const { return values().size(); }
  /// True if the coordinates ascend and none repeats, as in every result of `convert`.
  [[nodiscard]] bool is_canonical() const;

  [[nodiscard]] std::optional<ConstView> positions(int level) const;
  [[nodiscard]] std::optional<ConstView> coordinates(int level) const;
  [[nodiscard]] const ConstView& values() const { return values_.view(); }
  /// Throws ValueError if they came as a ConstView.
  [[nodiscard]] View mutable_values() const;

  /// The same structure, which is not validated again, with as many other values.
  [[nodiscard]] Tensor with_values(Storage values) const { return {structure_, std::move(values)}; }

  /// For the library's own use.
  [[nodiscard]] const std::shared_ptr<const Structure>& structure() const;

 private:
  std::shared_ptr<const Structure> structure_;
  Storage values_;
};

struct ConvertOptions {
  /// int32 or int64. By default the source's, or int64 if the result needs it.
  std::optional<Dtype> index_dtype{};
  std::optional<Dtype> dtype{};
};

/// A new, canonical tensor. Zeros are dropped if the source's format pads, and otherwise kept. It waits for the stream.
GNOMON_API Tensor convert(const Context& context, const Tensor& source, const Format& format,
                          const ConvertOptions& options = {});

/// A dense array in C order.
GNOMON_API Array to_dense(const Context& context, const Tensor& source);

/// Copies of the arrays on the context's device, and in host memory, as the functions of these names make of an array.
GNOMON_API Tensor copy_to(const Context& context, const Tensor& source);
GNOMON_API Tensor to_host(const Context& context, const Tensor& source);

/// The element, as a host array with no axes, if the tensor stores it. It waits for the stream.
GNOMON_API std::optional<Array> find(const Context& context, const Tensor& tensor, const Dims& index);

/// Replaces each stored value, with the zeros of padding that lie within the shape, by what `function` makes of it.
GNOMON_API void transform(const Context& context, const Tensor& tensor, const Hook& function);

/// Such as "CSR float64 (3, 4) with 5 stored, int32 indices, on cpu".
GNOMON_API std::string to_string(const Tensor& tensor);

}  // namespace gnomon::sparse
