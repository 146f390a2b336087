#pragma once

#include <gnomon/context.hpp>
#include <gnomon/view.hpp>

namespace gnomon {

/// A view that owns its memory. Copies share it; the last one frees it, on the stream that allocated it.
class Array : public View {
 public:
  Array() = default;
  /// Keeps `owner` alive for as long as the array or a copy of it lives.
  Array(View view, std::shared_ptr<void> owner) : View(std::move(view)), owner_(std::move(owner)) {}

  /// A named array gives views. A temporary gives arrays, which keep its memory alive.
  [[nodiscard]] View permuted(const Dims& axes) const& { return View::permuted(axes); }
  [[nodiscard]] Array permuted(const Dims& axes) && { return {View::permuted(axes), owner_}; }
  [[nodiscard]] View sliced(int axis, std::int64_t first, std::int64_t count, std::int64_t step = 1) const& {
    return View::sliced(axis, first, count, step);
  }
  [[nodiscard]] Array sliced(int axis, std::int64_t first, std::int64_t count, std::int64_t step = 1) && {
    return {View::sliced(axis, first, count, step), owner_};
  }

 private:
  std::shared_ptr<void> owner_;
};

/// An uninitialised array on the context's device, with the dtype, shape and strides of `spec`.
GNOMON_API Array empty(const Context& context, const Spec& spec);
/// An uninitialised array in C order.
GNOMON_API Array empty(const Context& context, Dtype dtype, const Dims& shape);
/// An array of zeros in C order.
GNOMON_API Array zeros(const Context& context, Dtype dtype, const Dims& shape);

}  // namespace gnomon
