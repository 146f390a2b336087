#include <gnomon/core.hpp>

#include "bindings.hpp"

namespace gnomon::python {
namespace {

template <class Exception>
void translate_to(PyObject* type) {
  nb::register_exception_translator(
      [](const std::exception_ptr& thrown, void* python_type) {
        try {
          std::rethrow_exception(thrown);
        } catch (const Exception& error) {
          PyErr_SetString(static_cast<PyObject*>(python_type), error.what());
        }
      },
      type);
}

void bind_errors(nb::module_& module) {
  translate_to<ValueError>(PyExc_ValueError);
  translate_to<TypeError>(PyExc_TypeError);
  translate_to<MemoryError>(PyExc_MemoryError);
  translate_to<FileError>(PyExc_OSError);
  nb::exception<LibraryError>(module, "LibraryError", PyExc_RuntimeError).attr("__doc__") =
      "A library that the work needs is missing or unsupported, or reported a failure.";
  nb::exception<DeviceError>(module, "DeviceError", PyExc_RuntimeError).attr("__doc__") =
      "The GPU is absent or unusable, or its driver reported a failure.";
  const nb::tuple bases =
      nb::make_tuple(nb::module_::import_("numpy.linalg").attr("LinAlgError"), nb::handle(PyExc_RuntimeError));
  const nb::handle numerical = PyErr_NewExceptionWithDoc(
      "gnomon.linalg.LinAlgError",
      "A matrix is singular, not positive definite or not finite, or an iteration on it did not converge.", bases.ptr(),
      nullptr);
  module.attr("LinAlgError") = numerical;
  translate_to<NumericalError>(numerical.ptr());
  set_warning_handler([](std::string_view message) {
    if (!nb::is_alive()) return;
    const nb::gil_scoped_acquire held;
    if (PyErr_WarnEx(PyExc_RuntimeWarning, std::string(message).c_str(), 2) != 0) throw nb::python_error();
  });
}

}  // namespace
}  // namespace gnomon::python

NB_MODULE(_core, module) {
  using namespace gnomon::python;
  // Packages and default settings are kept for the life of the process on purpose.
  nb::set_leak_warnings(false);
  bind_errors(module);
  bind_runtime(module);
  bind_exported(module);
  bind_operands(module);
  bind_fft(module);
  bind_filter(module);
  bind_matmul_factors(module);
  bind_matmul_request(module);
  bind_matmul(module);
  bind_dense_tasks(module);
  bind_dense(module);
  bind_sparse_format(module);
  bind_sparse_layout(module);
  bind_sparse_tensor(module);
  bind_sparse_matmul(module);
  bind_sparse_solver(module);
  bind_tensor(module);
  bind_tensor_blocks(module);
  bind_random(module);
  bind_device(module);
  bind_gemm(module);
  bind_distributed(module);
  bind_native(module);
}
