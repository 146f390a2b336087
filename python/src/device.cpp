#include "cuda/device.hpp"

#include <gnomon/device/fft/strided_schedule.cuh>
#include <gnomon/error.hpp>

#include "bindings.hpp"
#include "cuda/jit.hpp"

namespace gnomon::python {
namespace {

nb::bytes compile_to_lto_ir(const std::string& code, int architecture, bool specific) {
  const std::string compiled = [&] {
    const nb::gil_scoped_release released;
    return cuda::compile_to_lto_ir(code, architecture, specific);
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

long long strided_fft_cost(int size, int threads) { return device::detail::schedule_strided_fft(size, threads).cost; }

int strided_fft_shared_bytes(int size, int threads, int word_bytes) {
  using namespace device::detail;
  const int banks = banks_per_fft(word_bytes, 1, device::FftThreads::along);
  return word_bytes * shared_points(schedule_strided_fft(size, threads), size, banks, threads > 1);
}

}  // namespace

void bind_device(nb::module_& module) {
  module.def("compile_to_lto_ir", compile_to_lto_ir);
  module.def("compiler_version", compiler_version);
  module.def("strided_fft_cost", strided_fft_cost);
  module.def("strided_fft_shared_bytes", strided_fft_shared_bytes);
}

}  // namespace gnomon::python
