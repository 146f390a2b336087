#include "bindings/libraries.hpp"

#include <atomic>
#include <gnomon/bindings.hpp>

#include "blas/cblas_library.hpp"
#include "core/format.hpp"
#include "core/os.hpp"
#include "fft/fftw_library.hpp"

namespace gnomon::bindings {
namespace {

struct Module {
  std::string_view name;
  std::string_view package;
};

constexpr auto modules = std::to_array<Module>({
    {"cublas", "nvidia-cublas"},
    {"cublasLt", "nvidia-cublas"},
    {"cublasMp", "nvidia-cublasmp-cu13"},
    {"cudss", "nvidia-cudss-cu13"},
    {"cufft", "nvidia-cufft"},
    {"cufftMp", "nvidia-cufftmp-cu13"},
    {"curand", "nvidia-curand"},
    {"cusolver", "nvidia-cusolver"},
    {"cusolverDn", "nvidia-cusolver"},
    {"cusolverSp", "nvidia-cusolver"},
    {"cusolverMp", "nvidia-cusolvermp-cu13"},
    {"cusparse", "nvidia-cusparse"},
    {"cusparseLt", "nvidia-cusparselt-cu13"},
    {"cutensor", "cutensor-cu13"},
    {"mathdx", "nvidia-libmathdx-cu13"},
    {"nvshmem", "nvidia-nvshmem-cu13"},
    {"nvpl.blas", "nvpl-blas"},
    {"nvpl.fft", "nvpl-fft"},
});

const Module& module_named(std::string_view name) {
  const auto* const found = std::ranges::find(modules, name, &Module::name);
  if (found != modules.end()) return *found;
  std::string known;
  for (const Module& module : modules) known += text("{}{}", known.empty() ? "" : ", ", module.name);
  fail<ValueError>("NativeLibrary: name is '{}'; it must be one of {}", name, known);
}

/// NVPL is for Arm alone. Elsewhere, the library that Gnomon uses for the same interface stands in for it.
std::optional<Library> open_nvpl(const char* variable, const char* file, const char* symbol) {
  try {
    return Library::open({
        .name = "NVPL",
        .variable = variable,
        .files = {file},
        .package_folders = {"nvpl/lib"},
        .symbol = symbol,
        .check = [](const Library&) { return "of unknown make"; },
        .advice = text("Unset {} to use the library that Gnomon finds.", variable),
    });
  } catch (const LibraryError&) {
    if (os::environment(variable)) throw;
    return std::nullopt;
  }
}

std::vector<Library> open_files(std::string_view name) {
  if (name == "nvpl.blas") {
    const auto nvpl = open_nvpl("GNOMON_NVPL_BLAS_LIBRARY", "libnvpl_blas_lp64_gomp.so.0", "cblas_sgemm");
    return {nvpl ? *nvpl : linalg::cblas::interface().library};
  }
  if (name != "nvpl.fft") return {open_gpu_library(name)};
  if (const auto nvpl = open_nvpl("GNOMON_NVPL_FFT_LIBRARY", "libnvpl_fftw.so.0", "fftw_plan_many_dft")) return {*nvpl};
  const fft::fftw::Installation& fftw = fft::fftw::installation();
  std::vector<Library> files{fftw.library};
  for (const char* file : {"libfftw3f.so.3", "libfftw3_threads.so.3", "libfftw3f_threads.so.3"}) {
    if (const auto part = fftw.is_fftw_itself ? fftw.library.sibling(file) : std::nullopt) files.push_back(*part);
  }
  return files;
}

}  // namespace

struct NativeLibrary::Opened {
  const Module& module;
  std::vector<Library> files;
};

NativeLibrary::NativeLibrary(std::string_view name) {
  static std::array<std::atomic<const Opened*>, modules.size()> all;
  const Module& module = module_named(name);
  std::atomic<const Opened*>& known = all.at(static_cast<std::size_t>(&module - modules.data()));
  opened_ = known.load();
  if (opened_ != nullptr) return;
  auto made = std::make_unique<const Opened>(Opened{module, open_files(name)});
  if (known.compare_exchange_strong(opened_, made.get())) opened_ = made.release();
}

void* NativeLibrary::find(const std::string& symbol) const {
  for (const Library& file : opened_->files) {
    if (void* const found = file.find<void>(symbol)) return found;
  }
  return nullptr;
}

void* NativeLibrary::address(const std::string& symbol) const {
  if (void* const found = find(symbol)) return found;
  fail<LibraryError>("{}: {} (version {}) has no {}. Install a version that has: pip install --upgrade {}",
                     opened_->module.name, path(), version(), symbol, opened_->module.package);
}

const std::string& NativeLibrary::path() const { return opened_->files.front().path(); }
const std::string& NativeLibrary::version() const { return opened_->files.front().version(); }

}  // namespace gnomon::bindings
