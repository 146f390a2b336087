#pragma once

#include <gnomon/spec.hpp>
#include <utility>

namespace gnomon {

class Array;

/// A borrowed array that may be read. The memory must outlive the work that uses it.
class GNOMON_API ConstView {
 public:
  ConstView() = default;
  /// `data` is the address of the element whose indices are all zero. The spec's alignment is set from it.
  ConstView(const void* data, Spec spec);
  /// The view would outlive the memory.
  ConstView(Array&&) = delete;
  ConstView& operator=(Array&&) = delete;

  [[nodiscard]] const Spec& spec() const { return spec_; }
  [[nodiscard]] Dtype dtype() const { return spec_.dtype; }
  [[nodiscard]] const Dims& shape() const { return spec_.shape; }
  [[nodiscard]] const Dims& strides() const { return spec_.strides; }
  [[nodiscard]] Device device() const { return spec_.device; }
  [[nodiscard]] std::int64_t size() const { return spec_.size(); }
  [[nodiscard]] const void* data() const { return data_; }
  /// The typed address. Throws TypeError unless T is the view's dtype.
  template <class T>
  [[nodiscard]] const T* data() const {
    require_dtype(dtype_of<T>());
    return static_cast<const T*>(data_);
  }

  /// Axis `axes[i]` becomes axis i. Nothing is copied, here or in the three below.
  [[nodiscard]] ConstView permuted(const Dims& axes) const;
  /// `count` elements along `axis`, from index `first`, `step` apart. The step may be negative.
  [[nodiscard]] ConstView sliced(int axis, std::int64_t first, std::int64_t count, std::int64_t step = 1) const;
  /// Repeats the elements to `shape`, by NumPy's rules.
  [[nodiscard]] ConstView broadcast(const Dims& shape) const;
  [[nodiscard]] ConstView conjugated() const;

 private:
  void require_dtype(Dtype dtype) const;

  const void* data_ = nullptr;
  Spec spec_{.shape = {0}, .strides = {1}};
};

/// A borrowed array that may also be written.
class View : public ConstView {
 public:
  View() = default;
  View(void* data, Spec spec) : ConstView(data, std::move(spec)) {}
  View(Array&&) = delete;
  View& operator=(Array&&) = delete;

  [[nodiscard]] void* data() const { return const_cast<void*>(ConstView::data()); }
  template <class T>
  [[nodiscard]] T* data() const {
    return const_cast<T*>(ConstView::data<T>());
  }
  [[nodiscard]] View permuted(const Dims& axes) const { return writable(ConstView::permuted(axes)); }
  [[nodiscard]] View sliced(int axis, std::int64_t first, std::int64_t count, std::int64_t step = 1) const {
    return writable(ConstView::sliced(axis, first, count, step));
  }

 private:
  static View writable(const ConstView& part) { return {const_cast<void*>(part.data()), part.spec()}; }
};

/// Views memory with the given strides, in elements. A pointer to const gives a ConstView.
template <class T>
auto view(T* data, const Dims& shape, const Dims& strides, Device device = {}) {
  using Result = std::conditional_t<std::is_const_v<T>, ConstView, View>;
  return Result(data, Spec{.dtype = dtype_of<T>(), .shape = shape, .strides = strides, .device = device});
}

/// Views memory in C order.
template <class T>
auto view(T* data, const Dims& shape, Device device = {}) {
  return view(data, shape, Spec::contiguous(dtype_of<T>(), shape).strides, device);
}

namespace detail {
template <class Range>
concept HostRange = std::contiguous_iterator<decltype(std::begin(std::declval<Range&>()))>;
GNOMON_API void require_element_count(const Dims& shape, std::size_t count);
}  // namespace detail

/// Views a vector, array or span in C order. Throws ValueError unless `shape` has as many elements.
template <detail::HostRange Range>
auto view(Range& range, const Dims& shape) {
  detail::require_element_count(shape, std::size(range));
  return view(std::data(range), shape);
}

/// Views a vector, array or span as one axis.
template <detail::HostRange Range>
auto view(Range& range) {
  return view(std::data(range), Dims{static_cast<std::int64_t>(std::size(range))});
}

}  // namespace gnomon
