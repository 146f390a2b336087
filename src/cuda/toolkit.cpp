#include "cuda/toolkit.hpp"

#include "core/format.hpp"
#include "cuda/driver.hpp"

namespace gnomon::cuda {

Library open_toolkit_library(const ToolkitLibrary& library) {
  const std::vector<int> versions = usable_cuda_versions();
  std::vector<std::string> files;
  files.reserve(versions.size());
  for (const int version : versions) files.push_back(text("{}.{}", library.file, version + library.version_offset));
  if (library.fixed_version != 0) files = {text("{}.{}", library.file, library.fixed_version)};
  const bool only_12 = versions.front() == 12;
  return Library::open({
      .name = library.name,
      .variable = library.variable,
      .files = files,
      .package_folders = {"nvidia/cu13/lib", text("nvidia/{}/lib", library.folder)},
      .symbol = library.symbol,
      .check = library.check,
      .advice = text("That of CUDA {} works: pip install {}{}, or set {} to its file.",
                     only_12 ? "12, which this driver serves," : "12 or 13", library.package, only_12 ? "-cu12" : "",
                     library.variable),
  });
}

}  // namespace gnomon::cuda
