// Moves sparse structures between a package's arrays and the library.

#include "sparse_layout.hpp"

#include <nanobind/stl/complex.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include "bindings.hpp"
#include "core/format.hpp"

namespace gnomon::python {
namespace {

using sparse::Storage;

/// Makes a layout whose arrays are the package's: the call's own where the structure has those, and else copies.
class Adopter {
 public:
  explicit Adopter(Call& call) : call_(call) {
    if (!call.package().allocates)
      fail<TypeError>("sparse tensor: arrays of {} cannot hold one; expected NumPy, CuPy or PyTorch",
                      call.package().name);
  }

  /// The array, as a view of the package's. That goes to the end of `owners`.
  Storage adopt(const Storage& array, nb::list& owners) {
    const ConstView& from = array.view();
    if (const Imported* shared = shares_inputs ? call_.input_at(from) : call_.result_at(from); shared != nullptr) {
      owners.append(shared->array);
      layout_.export_locks.append(shared->export_lock.is_valid() ? shared->export_lock : nb::none());
      return from;
    }
    if (const nb::object whole = takes_memory ? taken_over(array) : nb::object(); whole.is_valid()) {
      owners.append(whole);
      return from;
    }
    const View to = call_.output(Spec::contiguous(from.dtype(), {from.size()}));
    copies_.emplace_back(array, View(to.data(), Spec::contiguous(from.dtype(), from.shape(), to.device())));
    const nb::list results = call_.results();
    owners.append(results[results.size() - 1]);
    return to;
  }

  SparseLayout finish(const Context& transfers, const sparse::Structure& source) {
    const auto structure = std::make_shared<sparse::Structure>(source);
    structure->device = call_.context().device();
    nb::list in_order;
    structure->replace_arrays([&](const Storage& array) { return adopt(array, in_order); });
    std::size_t next = 0;
    nb::list others;
    for (const sparse::Structure::Level& level : structure->levels) {
      for (const bool exists : {level.storage.positions.has_value(), level.storage.coordinates.has_value()})
        layout_.arrays.append(exists ? nb::object(in_order[next++]) : nb::none());
      if (level.segments && structure->recipe().batch_levels > 0) others.append(in_order[next++]);
    }
    layout_.arrays.extend(others);
    layout_.structure = structure;
    if (copies_.empty()) return layout_;
    call_.run([&] {
      for (const auto& [from, to] : copies_) copy(transfers, from.view(), to);
      transfers.synchronize();
    });
    return layout_;
  }

  bool shares_inputs = false;
  /// The arrays are new, and the library's own.
  bool takes_memory = false;

 private:
  /// The package's array over the same host memory, if it can have one that may be written. On a GPU it would not know
  /// to keep such memory for another stream.
  [[nodiscard]] nb::object taken_over(const Storage& array) const {
    const ConstView& from = array.view();
    if (from.device().is_cuda() || call_.context().device().is_cuda() || size_of(real_dtype(from.dtype())) < 4 ||
        from.size() == 0)
      return {};
    const Array flat({const_cast<void*>(from.data()), Spec::contiguous(from.dtype(), {from.size()})},
                     std::make_shared<Storage>(array));
    nb::object made = call_.package().adapter.attr("adopt")(nb::none(), flat);
    return import_operand("sparse tensor", "a result", call_.package(), made, nullptr).writable ? made : nb::object();
  }

  Call& call_;
  SparseLayout layout_;
  std::vector<std::pair<Storage, View>> copies_;
};

SparseLayout view_arrays(const sparse::Format& format, const Dims& shape,
                         const std::vector<std::pair<nb::object, nb::object>>& arrays, nb::handle values,
                         nb::handle stream) {
  const Placement here;
  Call call("sparse tensor", here, stream);
  const ConstView given = call.input("the array of values", values);
  std::vector<sparse::LevelStorage> levels;
  for (const auto& [positions, coordinates] : arrays) {
    sparse::LevelStorage& level = levels.emplace_back();
    if (!positions.is_none()) level.positions = call.input("the array of positions", positions);
    if (!coordinates.is_none()) level.coordinates = call.input("the array of coordinates", coordinates);
  }
  const sparse::Tensor tensor =
      without_gil([&] { return sparse::Tensor(call.context(), format, shape, levels, given); });
  Adopter adopter(call);
  adopter.shares_inputs = true;
  return adopter.finish(call.context(), *tensor.structure());
}

template <class Real, bool IsComplex>
sparse::Hook::Callable calling(nb::handle function, bool takes_index) {
  using T = std::conditional_t<IsComplex, std::complex<Real>, Real>;
  return [function, takes_index](void* value, std::span<const std::int64_t> index) {
    const nb::gil_scoped_acquire held;
    T& x = *static_cast<T*>(value);
    const nb::object result = takes_index ? function(x, *nb::cast(Dims(index.begin(), index.end()))) : function(x);
    if (!nb::try_cast(result, x))
      fail<TypeError>("the function returned a {}; expected a {} number", nb::inst_name(result).c_str(),
                      IsComplex ? "complex" : "real");
  };
}

}  // namespace

sparse::Tensor SparseLayout::with(Call& call, const char* name, nb::handle values) const {
  const ConstView given = call.input(name, values);
  if (given.device() == structure->device) {
    call.keep(arrays);
    return {structure, given};
  }
  const nb::ft_lock_guard lock(elsewhere->mutex);
  std::shared_ptr<const sparse::Structure>& kept = elsewhere->copies[given.device().index()];
  if (!kept) {
    // Such a call waits for its work, so the copy needs no care for streams.
    const Context there = Context::on(given.device());
    const auto moved = std::make_shared<sparse::Structure>(*structure);
    moved->device = given.device();
    moved->replace_arrays([&](const Storage& array) { return copy_to(there, array.view()); });
    there.synchronize();
    kept = moved;
  }
  return {kept, given};
}

nb::tuple handed_over(Call& call, const Context& transfers, const sparse::Tensor& tensor, bool is_new) {
  Adopter adopter(call);
  adopter.takes_memory = is_new;
  nb::list values;
  const View memory(const_cast<void*>(tensor.values().data()), tensor.values().spec());
  adopter.adopt(Array(memory, std::make_shared<sparse::Tensor>(tensor)), values);
  return nb::make_tuple(adopter.finish(transfers, *tensor.structure()), values[0]);
}

sparse::Hook sparse_function(nb::handle given, bool takes_index, Dtype dtype) {
  using sparse::Hook;
  if (given.is_none()) return {};
  if (nb::isinstance<nb::str>(given)) return Hook::expression(nb::cast<std::string>(given));
  if (nb::isinstance<nb::bytes>(given)) {
    const auto bytes = nb::borrow<nb::bytes>(given);
    return Hook::lto_ir({bytes.c_str(), bytes.size()}, takes_index);
  }
  const bool is_single = real_dtype(dtype) == Dtype::float32;
  const auto make = is_complex(dtype) ? is_single ? calling<float, true> : calling<double, true>
                    : is_single ? calling<float, false>
                                      : calling<double, false>;
  return {.form = Hook::Form::callable, .takes_index = takes_index, .call = make(given, takes_index), .dtype = dtype};
}

void bind_sparse_layout(nb::module_& module) {
  nb::class_<SparseLayout>(module, "SparseLayout")
      .def("__init__", initialiser(view_arrays), nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none())
      .def_ro("arrays", &SparseLayout::arrays)
      .def_prop_ro("format", [](const SparseLayout& layout) { return sparse::Format(layout.structure->format); })
      .def_prop_ro("shape", [](const SparseLayout& layout) { return layout.structure->shape; })
      .def_prop_ro("index_type", [](const SparseLayout& layout) { return name_of(layout.structure->index_dtype); })
      .def_prop_ro("stored", [](const SparseLayout& layout) { return layout.structure->stored(); })
      .def_prop_ro("is_canonical", [](const SparseLayout& layout) { return layout.structure->is_canonical; });
}

}  // namespace gnomon::python
