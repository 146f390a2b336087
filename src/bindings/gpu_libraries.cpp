#include "bindings/libraries.hpp"
#include "core/format.hpp"
#include "cuda/jit.hpp"
#include "cuda/toolkit.hpp"
#include "dense/cusolver_library.hpp"
#include "fft/cufft_library.hpp"
#include "matmul/cusparselt_library.hpp"
#include "sparse/cusparse_library.hpp"
#include "sparse_solver/cudss_library.hpp"

namespace gnomon::bindings {
namespace {

/// A library that no plan uses.
struct Extra {
  const char* name;
  const char* variable;
  std::vector<std::string> files;
  std::string folder;   ///< Of its own, in site-packages.
  const char* package;  ///< On PyPI, without its "-cu13".
  const char* symbol;
  std::function<std::string(const Library&)> check;
};

Library open(const Extra& extra) {
  return Library::open({
      .name = extra.name,
      .variable = extra.variable,
      .files = extra.files,
      .package_folders = {extra.folder + "/cu13/lib", extra.folder + "/lib", "nvidia/cu13/lib",
                          extra.folder + "/cu12/lib", "nvidia/cu12/lib"},
      .symbol = extra.symbol,
      .check = extra.check,
      .advice =
          text("pip install {}-cu13, or -cu12 for CUDA 12, or set {} to its file.", extra.package, extra.variable),
  });
}

std::string dotted(std::size_t number, std::size_t major_unit) {
  return text("{}.{}.{}", number / major_unit, number % major_unit / 100, number % 100);
}

std::string version_in_parts(const Library& library, const char* function) {
  std::array<int, 3> parts{};
  library.get<void(int*, int*, int*)>(function)(parts.data(), &parts[1], &parts[2]);
  return text("{}.{}.{}", parts[0], parts[1], parts[2]);
}

std::string cublasmp_version(const Library& library) {
  unsigned version = 0;
  library.get<int(unsigned*)>("cublasMpGetVersion")(&version);
  return dotted(version, 10000);
}

std::string cusolvermp_version(const Library& library) {
  // It wants a handle, which needs a GPU, but does not look into it.
  std::array<std::uint64_t, 512> handle{};
  unsigned version = 0;
  library.get<int(void*, unsigned*)>("cusolverMpGetVersion")(handle.data(), &version);
  return dotted(version, 10000);
}

/// Each links to libraries that Gnomon uses too, so the copies that the loader chooses must be open first.
Library open_extra(std::string_view name) {
  if (name == "cublasMp") {
    linalg::cublas();
    return open({"cuBLASMp",
                 "GNOMON_CUBLASMP_LIBRARY",
                 {"libcublasmp.so.0"},
                 "nvidia/cublasmp",
                 "nvidia-cublasmp",
                 "cublasMpCreate",
                 cublasmp_version});
  }
  if (name == "cusolverMp") {
    sparse::cusparse::api();
    linalg::dense::cusolver::api();
    return open({"cuSOLVERMp",
                 "GNOMON_CUSOLVERMP_LIBRARY",
                 {"libcusolverMp.so.0"},
                 "nvidia/cusolvermp",
                 "nvidia-cusolvermp",
                 "cusolverMpCreate",
                 cusolvermp_version});
  }
  if (name == "cufftMp") {
    return open({"cuFFTMp",
                 "GNOMON_CUFFTMP_LIBRARY",
                 {"libcufftMp.so.12", "libcufftMp.so.11"},
                 "nvidia/cufftmp",
                 "nvidia-cufftmp",
                 "cufftMpCreateReshape",
                 [](const Library& library) { return linalg::version_by_property(library, "cufftGetProperty"); }});
  }
  if (name == "cutensor") {
    linalg::cublaslt();
    return open(
        {"cuTENSOR",
         "GNOMON_CUTENSOR_LIBRARY",
         {"libcutensor.so.2"},
         "cutensor",
         "cutensor",
         "cutensorCreate",
         [](const Library& library) { return dotted(library.get<std::size_t()>("cutensorGetVersion")(), 10000); }});
  }
  if (name == "mathdx") {
    static_cast<void>(cuda::can_compile());  // Opens NVRTC.
    return open({"libmathdx",
                 "GNOMON_MATHDX_LIBRARY",
                 {"libmathdx.so.0"},
                 "nvidia/libmathdx",
                 "nvidia-libmathdx",
                 "mathdxGetVersion",
                 [](const Library& library) { return version_in_parts(library, "mathdxGetVersionEx"); }});
  }
  return open({"NVSHMEM",
               "GNOMON_NVSHMEM_LIBRARY",
               {"libnvshmem_host.so.3"},
               "nvidia/nvshmem",
               "nvidia-nvshmem",
               "nvshmem_malloc",
               [](const Library& library) { return version_in_parts(library, "nvshmemx_vendor_get_version_info"); }});
}

}  // namespace

Library open_gpu_library(std::string_view name) {
  if (name == "cublas") return linalg::cublas().library;
  if (name == "cublasLt") return linalg::cublaslt().library;
  if (name == "cudss") return sparse::direct::cudss::interface().library;
  if (name == "cufft") return fft::cufft().library;
  if (name == "curand") return cuda::curand_library();
  if (name == "cusparse") return sparse::cusparse::api().library;
  if (name == "cusparseLt") return linalg::cusparselt::interface().library;
  if (name == "cusolver" || name == "cusolverDn" || name == "cusolverSp") return linalg::dense::cusolver::api().library;
  return open_extra(name);
}

}  // namespace gnomon::bindings
