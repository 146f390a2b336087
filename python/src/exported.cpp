// An Array of ours as a DLPack producer, for packages that cannot allocate a result for us to write.

#include <gnomon/array.hpp>

#include "bindings.hpp"
#include "dlpack.hpp"

namespace gnomon::python {
namespace {

dl::Tensor::Place place_of(const Array& array) {
  return array.device().is_cpu() ? dl::Tensor::Place{dl::cpu, 0} : dl::Tensor::Place{dl::cuda, array.device().index()};
}

template <class Managed>
nb::capsule capsule_of(const Array& shared, Managed fields, const char* name) {
  struct Export {
    Managed managed;
    Array array;
  };
  auto* held = new Export{fields, shared};
  const Array& array = held->array;
  held->managed.tensor = {array.data(),
                          place_of(array),
                          array.spec().rank(),
                          dlpack::encoding_of(array.dtype()),
                          array.shape().begin(),
                          array.strides().begin(),
                          0};
  held->managed.manager = held;
  held->managed.deleter = [](Managed* self) { delete static_cast<Export*>(self->manager); };
  return nb::steal<nb::capsule>(PyCapsule_New(&held->managed, name, [](PyObject* capsule) {
    // A consumer renames the capsule, and from then on calls the deleter itself.
    const char* current = PyCapsule_GetName(capsule);
    if (std::string_view(current).starts_with("used")) return;
    auto* managed = static_cast<Managed*>(PyCapsule_GetPointer(capsule, current));
    managed->deleter(managed);
  }));
}

nb::capsule export_array(const Array& array, const nb::kwargs& arguments) {
  const nb::object newest = arguments.attr("get")("max_version");
  const nb::object device = arguments.attr("get")("dl_device");
  const bool elsewhere = !device.is_none() && nb::cast<int>(nb::int_(device[0])) != place_of(array).device_type;
  if (elsewhere || nb::bool_(arguments.attr("get")("copy")))
    throw nb::buffer_error("this array is exported where it is, without a copy");
  if (newest.is_none() || nb::cast<int>(newest[0]) < 1) return capsule_of(array, dl::Managed{}, "dltensor");
  dl::Versioned fields{};
  fields.version = {1, 1};
  fields.flags = array.dtype() == Dtype::float4_e2m1 ? dl::Versioned::padded : 0;
  return capsule_of(array, fields, "dltensor_versioned");
}

}  // namespace

void bind_exported(nb::module_& module) {
  nb::class_<Array>(module, "Array", "A finished result, for any package's from_dlpack.")
      .def("__dlpack__", export_array)
      .def("__dlpack_device__",
           [](const Array& array) { return nb::make_tuple(place_of(array).device_type, place_of(array).device_id); })
      .def("__repr__", [](const Array& array) { return "<gnomon array: " + to_string(array.spec()) + ">"; });
}

}  // namespace gnomon::python
