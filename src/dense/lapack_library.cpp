#include "dense/lapack_library.hpp"

#include "blas/cblas_library.hpp"
#include "core/format.hpp"
#include "dense/routines.hpp"

namespace gnomon::linalg::dense {

const Library& lapack::library() {
  static const auto* const opened = new Library(Library::open({
      .name = "LAPACK",
      .variable = "GNOMON_LAPACK_LIBRARY",
      .files = {"libscipy_openblas.so", "libmkl_rt.so.3", "libmkl_rt.so.2", "libopenblas.so.0", "liblapack.so.3"},
      .package_folders = {"scipy_openblas32/lib", "../.."},
      .symbol = "sgetrf_",
      .check = cblas::checked_version,
      .advice =
          "OpenBLAS and MKL work, with 32-bit integers: pip install scipy-openblas32, or apt install libopenblas0.",
      .other_prefix = "scipy_",
  }));
  return *opened;
}

void* lapack::find(Dtype dtype, const char* name) { return library().get<void>(text("{}{}_", letter_of(dtype), name)); }

LibraryStatus lapack_status() { return status_of("LAPACK", lapack::library); }

}  // namespace gnomon::linalg::dense
