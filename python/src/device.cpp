#include "bindings.hpp"
#include "cuda/device.hpp"
#include "cuda/jit.hpp"

namespace gnomon::python {
namespace {

nb::bytes compile_to_lto_ir(const std::string& code, int architecture) {
  const std::string compiled = [&] {
    const nb::gil_scoped_release released;
    return cuda::compile_to_lto_ir(code, architecture);
  }();
  return nb::bytes(compiled.data(), compiled.size());
}

std::string compiler_version() {
  for (const LibraryStatus& library : cuda::library_statuses()) {
    if (library.name != "NVRTC") continue;
    if (!library.found) throw LibraryError(library.advice);
    return library.version;
  }
  throw DeviceError(cuda::why_no_gpu());
}

}  // namespace

void bind_device(nb::module_& module) {
  module.def("compile_to_lto_ir", compile_to_lto_ir);
  module.def("compiler_version", compiler_version);
}

}  // namespace gnomon::python
