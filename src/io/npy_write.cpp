#include <gnomon/npy.hpp>

#include "core/geometry.hpp"
#include "core/os.hpp"
#include "io/npy_header.hpp"

namespace gnomon::npy {
namespace {

ConstView transposed(const ConstView& array) {
  Dims axes = all_axes(array.spec().rank());
  std::ranges::reverse(axes);
  return array.permuted(axes);
}

}  // namespace

void write(const std::string& path, const ConstView& array) {
  const bool fortran_order = !array.spec().is_contiguous() && transposed(array).spec().is_contiguous();
  const std::string header = format_header(array.dtype(), array.shape(), fortran_order);

  ConstView elements = fortran_order ? transposed(array) : array;
  Array packed;
  if (elements.device().is_cuda() || elements.spec().conjugate || !elements.spec().is_contiguous()) {
    packed = to_host(Context::on(elements.device()), elements);
    elements = ConstView(packed.data(), packed.spec());
  }

  os::write_atomically(path, true, [&](std::FILE* file) {
    // A short write sets the stream's error flag, which write_atomically reports.
    static_cast<void>(std::fwrite(header.data(), 1, header.size(), file));
    if (elements.size() > 0) static_cast<void>(std::fwrite(elements.data(), 1, elements.spec().bytes(), file));
  });
}

}  // namespace gnomon::npy
