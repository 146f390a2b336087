// What is done with one sparse tensor. Each function takes its layout and its values.

#include <cstring>
#include <gnomon/sparse.hpp>

#include "bindings.hpp"
#include "core/promotion.hpp"
#include "sparse/fast_paths.hpp"
#include "sparse_layout.hpp"

namespace gnomon::python {
namespace {

const Placement& with_operands() {
  static const auto* const here = new Placement;
  return *here;
}

nb::tuple converted(const SparseLayout& layout, nb::handle values, const sparse::Format& format,
                    const std::optional<std::string>& index_type, const std::optional<std::string>& dtype,
                    nb::handle stream) {
  Call call("convert", with_operands(), stream);
  const sparse::Tensor source = layout.with(call, "the tensor", values);
  return handed_over(call, call.context(), without_gil([&] {
                       return convert_into(call.context(), source, format, {dtype_from(index_type), dtype_from(dtype)},
                                           [&](Dtype type, std::int64_t count) {
                                             const nb::gil_scoped_acquire held;
                                             return call.output(Spec::contiguous(type, {count}));
                                           });
                     }));
}

/// To the package and the device of `like`. The stream is that of the GPU.
nb::tuple copied(const SparseLayout& layout, nb::handle values, nb::handle like, nb::handle stream) {
  const bool from_gpu = layout.structure->device.is_cuda();
  Call source("to", with_operands(), from_gpu ? stream : nb::none());
  const sparse::Tensor tensor = layout.with(source, "the tensor", values);
  const bool is_clone = like.is(values);
  Call target("to", with_operands(), !from_gpu || is_clone ? stream : nb::none());
  target.input("the tensor", like);
  if (!is_clone) without_gil([&] { source.context().synchronize(); });
  return handed_over(target, target.context().device().is_cuda() ? target.context() : source.context(), tensor, false);
}

/// Into the arrays of another tensor with the same structure.
void copy_values(nb::handle from, nb::handle to, nb::handle stream) {
  const bool to_gpu =
      import_operand("copy_", "the target", package_of("copy_", "the target", to), to, nullptr).view.device().is_cuda();
  Call target("copy_", with_operands(), to_gpu ? stream : nb::none());
  Call source("copy_", with_operands(), to_gpu ? nb::none() : stream);
  target.input("the target", to);
  const View written = target.output_in_place();
  const ConstView read = source.input("the source", from);
  target.run([&] {
    const Context& context = to_gpu ? target.context() : source.context();
    const sparse::Storage flat = sparse::plain(source.context(), read, read.dtype());
    source.context().synchronize();
    copy(context, ConstView(flat.view().data(), Spec::contiguous(read.dtype(), written.shape(), read.device())),
         written);
    context.synchronize();
  });
}

bool have_one_structure(const SparseLayout& first, const SparseLayout& second) {
  const nb::gil_scoped_release released;
  const auto are_equal = [](const std::optional<sparse::Storage>& one, const std::optional<sparse::Storage>& other) {
    const auto bytes_of = [](const sparse::Storage& array) {
      return to_host(Context::on(array.view().device()), array.view());
    };
    if (!one || !other || one->view().size() != other->view().size()) return !one && !other;
    const Array left = bytes_of(*one);
    return left.size() == 0 || std::memcmp(left.data(), bytes_of(*other).data(), left.spec().bytes()) == 0;
  };
  return first.structure == second.structure ||
         std::ranges::equal(first.structure->levels, second.structure->levels, [&](const auto& one, const auto& other) {
           return are_equal(one.storage.positions, other.storage.positions) &&
                  are_equal(one.storage.coordinates, other.storage.coordinates);
         });
}

nb::object found(const SparseLayout& layout, nb::handle values, const Dims& index, nb::handle stream) {
  Call call("get_value", with_operands(), stream);
  const sparse::Tensor tensor = layout.with(call, "the tensor", values);
  const std::optional<Array> element = without_gil([&] { return find(call.context(), tensor, index); });
  if (!element) return nb::none();
  const Dtype dtype = element->dtype();
  return nb::cast(is_floating(dtype) ? convert(Context::cpu(1), *element, promoted(dtype, Dtype::float64)) : *element);
}

void transformed(const SparseLayout& layout, nb::handle values, nb::handle function, bool takes_index,
                 nb::handle stream) {
  // A Python function holds the GIL, so more threads would only wait for it.
  const Placement placement{.device{}, .threads = 1};
  Call call("run_kernel", placement, stream);
  const sparse::Tensor given = layout.with(call, "the tensor", values);
  const sparse::Tensor tensor = given.with_values(call.output_in_place());
  const sparse::Hook code = sparse_function(function, takes_index, accumulator_for(tensor.dtype()));
  call.run([&] { transform(call.context(), tensor, code); });
}

nb::tuple read_file(const nb::bytes& path, nb::handle like) {
  Call call("from_file", with_operands(), nb::none());
  call.input("the tensor", like);
  return handed_over(call, call.context(),
                     without_gil([name = std::string(path.c_str(), path.size())] { return sparse::read(name); }));
}

void write_file(const SparseLayout& layout, nb::handle values, const nb::bytes& path, nb::handle stream) {
  Call call("to_file", with_operands(), stream);
  const sparse::Tensor tensor = layout.with(call, "the tensor", values);
  without_gil([&, name = std::string(path.c_str(), path.size())] { write(call.context(), name, tensor); });
}

Array picture(const SparseLayout& layout, nb::handle values, int size, double angle, nb::handle stream) {
  Call call("draw_raw", with_operands(), stream);
  const sparse::Tensor tensor = layout.with(call, "the tensor", values);
  return without_gil([&] { return spy(call.context(), tensor, {size, angle}); });
}

}  // namespace

void bind_sparse_tensor(nb::module_& module) {
  const auto one = nb::arg();
  const auto any = nb::arg().none();
  module.def("sparse_convert", converted, one, one, one, any, any, any);
  module.def("sparse_copy", copied, one, one, one, any);
  module.def("sparse_copy_values", copy_values, one, one, any);
  module.def("sparse_alike", have_one_structure);
  module.def("sparse_find", found, one, one, one, any);
  module.def("sparse_transform", transformed, one, one, one, one, any);
  module.def("sparse_read", read_file);
  module.def("sparse_write", write_file, one, one, one, any);
  module.def("sparse_spy", picture, one, one, one, one, any);
}

}  // namespace gnomon::python
