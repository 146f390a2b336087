#include "cuda/linker.hpp"

#include <nvJitLink.h>

#include "cuda/compiler_output.hpp"
#include "cuda/jit.hpp"
#include "cuda/toolkit.hpp"

namespace gnomon::cuda {
namespace {

struct Linker {
  Library library;
  GNOMON_FUNCTION(nvJitLinkCreate);
  GNOMON_FUNCTION(nvJitLinkDestroy);
  GNOMON_FUNCTION(nvJitLinkAddData);
  GNOMON_FUNCTION(nvJitLinkComplete);
  GNOMON_FUNCTION(nvJitLinkGetErrorLogSize);
  GNOMON_FUNCTION(nvJitLinkGetErrorLog);
  GNOMON_FUNCTION(nvJitLinkGetLinkedCubinSize);
  GNOMON_FUNCTION(nvJitLinkGetLinkedCubin);
};

std::string check_linker(const Library& library) {
  unsigned major = 0;
  unsigned minor = 0;
  library.get<int(unsigned*, unsigned*)>("nvJitLinkVersion")(&major, &minor);
  return text("{}.{}", major, minor);
}

const Linker& linker() {
  static const auto* const api = new Linker{open_toolkit_library({
      .name = "nvJitLink",
      .variable = "GNOMON_NVJITLINK_LIBRARY",
      .file = "libnvJitLink.so",
      .package = "nvidia-nvjitlink",
      .folder = "nvjitlink",
      .symbol = "nvJitLinkVersion",
      .check = check_linker,
  })};
  return *api;
}

}  // namespace

const Library& linker_library() { return linker().library; }

void load_linker() { static_cast<void>(linker()); }

std::string link(const std::vector<std::string>& objects, int architecture) {
  const Linker& api = linker();
  const std::string target = text("-arch=sm_{}", target_name(architecture, true));
  std::array options{target.c_str(), "-lto"};
  nvJitLinkHandle handle = nullptr;
  nvJitLinkResult result = api.nvJitLinkCreate(&handle, options.size(), options.data());
  if (result != NVJITLINK_SUCCESS)
    fail<LibraryError>("nvJitLink {} cannot link for sm_{}", api.library.version(), architecture);
  const std::unique_ptr<nvJitLinkHandle, decltype(api.nvJitLinkDestroy)> owner(&handle, api.nvJitLinkDestroy);

  for (const std::string& object : objects) {
    if (result == NVJITLINK_SUCCESS)
      result = api.nvJitLinkAddData(handle, NVJITLINK_INPUT_ANY, object.data(), object.size(), "device code");
  }
  if (result == NVJITLINK_SUCCESS) result = api.nvJitLinkComplete(handle);
  const std::string report = without_terminator(fetch(handle, api.nvJitLinkGetErrorLogSize, api.nvJitLinkGetErrorLog));
  // An undefined function may be reported in the log alone.
  if (result != NVJITLINK_SUCCESS || report.find("error") != std::string::npos) {
    fail<ValueError>(
        "nvJitLink {} cannot link the LTO-IR; it must come from a compiler no newer, and define the function for this "
        "element type (status {}):\n{}",
        api.library.version(), static_cast<int>(result), report);
  }
  return fetch(handle, api.nvJitLinkGetLinkedCubinSize, api.nvJitLinkGetLinkedCubin);
}

}  // namespace gnomon::cuda
