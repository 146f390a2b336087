#include <nvrtc.h>

#include <chrono>

#include "core/cache.hpp"
#include "core/log.hpp"
#include "cuda/compiler_output.hpp"
#include "cuda/device.hpp"
#include "cuda/disk_cache.hpp"
#include "cuda/driver.hpp"
#include "cuda/includes.hpp"
#include "cuda/jit.hpp"
#include "cuda/linker.hpp"
#include "cuda/toolkit.hpp"

namespace gnomon::cuda {
namespace {

struct Nvrtc {
  Library library;
  GNOMON_FUNCTION(nvrtcGetErrorString);
  GNOMON_FUNCTION(nvrtcCreateProgram);
  GNOMON_FUNCTION(nvrtcDestroyProgram);
  GNOMON_FUNCTION(nvrtcAddNameExpression);
  GNOMON_FUNCTION(nvrtcCompileProgram);
  GNOMON_FUNCTION(nvrtcGetLoweredName);
  GNOMON_FUNCTION(nvrtcGetProgramLogSize);
  GNOMON_FUNCTION(nvrtcGetProgramLog);
  GNOMON_FUNCTION(nvrtcGetCUBINSize);
  GNOMON_FUNCTION(nvrtcGetCUBIN);
  GNOMON_FUNCTION(nvrtcGetLTOIRSize);
  GNOMON_FUNCTION(nvrtcGetLTOIR);
};

std::string check_nvrtc(const Library& library) {
  int major = 0;
  int minor = 0;
  library.get<decltype(nvrtcVersion)>("nvrtcVersion")(&major, &minor);
  if (major < 12) fail<LibraryError>("{} is version {}.{}", library.path(), major, minor);
  // NVRTC opens this by name alone, which fails outside the system's folders unless it is loaded already.
  static_cast<void>(library.sibling(text("libnvrtc-builtins.so.{}.{}", major, minor)));
  return text("{}.{}", major, minor);
}

const Nvrtc& nvrtc() {
  static const auto* const api = new Nvrtc{open_toolkit_library({
      .name = "NVRTC",
      .variable = "GNOMON_NVRTC_LIBRARY",
      .file = "libnvrtc.so",
      .package = "nvidia-cuda-nvrtc",
      .folder = "cuda_nvrtc",
      .symbol = "nvrtcVersion",
      .check = check_nvrtc,
  })};
  return *api;
}

int nvrtc_major() { return std::stoi(nvrtc().library.version()); }

Folders header_folders() {
  Folders folders = toolkit_folders(nvrtc_major(), {nvrtc().library.path()});
  const auto has_curand = [](const auto& folder) { return std::filesystem::exists(folder / "curand_kernel.h"); };
  if (std::ranges::any_of(folders, has_curand)) return folders;
  // pip may have put cuRAND in another site-packages than NVRTC.
  const LibraryStatus curand = status_of("cuRAND", curand_library);
  return curand.found ? toolkit_folders(nvrtc_major(), {nvrtc().library.path(), curand.path}) : folders;
}

/// One run of NVRTC.
struct Compilation {
  Program program;
  int architecture;
  bool lto = false;
  bool specific = true;
  /// Ours do without textures, surfaces and the runtime's types, which take time to declare.
  bool minimal = true;
  Includes includes = find_includes(program.code, program.include_folders, header_folders);
};

std::vector<std::string> options_for(const Compilation& job) {
  std::vector<std::string> options = job.program.options;
  const auto add = [&](const std::string& option) {
    const std::string name = option.substr(0, option.find('='));
    const auto sets_it = [&](const std::string& given) {
      return given.starts_with(name) || given.starts_with("-" + name);
    };
    if (std::ranges::none_of(job.program.options, sets_it)) options.push_back(option);
  };
  add(text("-arch={}_{}", job.lto ? "compute" : "sm", target_name(job.architecture, job.specific)));
  add("-std=c++17");
  add("-default-device");
  const std::string& version = nvrtc().library.version();
  const auto since_12 = [&](int minor) { return !version.starts_with("12.") || std::stoi(version.substr(3)) >= minor; };
  if (since_12(4) && job.minimal && !job.includes.uses_toolkit) add("-minimal");
  if (since_12(9)) add("-no-cache");  // Its own cache would repeat ours, and starts the driver.
  if (job.lto) options.insert(options.end(), {"-dlto", "-rdc=true"});
  for (const auto& folder : job.includes.folders) options.push_back("-I" + folder.string());
  return options;
}

/// The symbol of each expression on a line of its own, then the cubin or LTO-IR.
std::string run_nvrtc(const Compilation& job) {
  const Nvrtc& api = nvrtc();
  std::vector<const char*> names;
  std::vector<const char*> texts;
  for (const EmbeddedHeader& header : embedded_headers()) {
    names.push_back(header.name);
    texts.push_back(header.text);
  }
  const std::vector<std::string> options = options_for(job);
  std::vector<const char*> arguments(options.size());
  std::ranges::transform(options, arguments.begin(), &std::string::c_str);
  const auto require = [&](nvrtcResult result, const char* call) {
    if (result != NVRTC_SUCCESS) fail<LibraryError>("{} failed: {}", call, api.nvrtcGetErrorString(result));
  };

  nvrtcProgram program = nullptr;
  require(api.nvrtcCreateProgram(&program, job.program.code.c_str(), "kernel.cu", static_cast<int>(names.size()),
                                 texts.data(), names.data()),
          "nvrtcCreateProgram");
  const std::unique_ptr<nvrtcProgram, decltype(api.nvrtcDestroyProgram)> owner(&program, api.nvrtcDestroyProgram);
  for (const std::string& expression : job.program.expressions)
    require(api.nvrtcAddNameExpression(program, expression.c_str()), "nvrtcAddNameExpression");

  const nvrtcResult result = api.nvrtcCompileProgram(program, static_cast<int>(arguments.size()), arguments.data());
  const std::string report = without_terminator(fetch(program, api.nvrtcGetProgramLogSize, api.nvrtcGetProgramLog));
  if (result != NVRTC_SUCCESS) {
    explain_missing_header(report, nvrtc_major());
    if (result == NVRTC_ERROR_COMPILATION) fail<ValueError>("the device code does not compile:\n{}", report);
    if (result == NVRTC_ERROR_INVALID_OPTION && !job.program.options.empty())
      fail<ValueError>("NVRTC {} refuses an option:\n{}", api.library.version(), report);
    fail<LibraryError>("NVRTC {} cannot compile for sm_{}: {}\n{}", api.library.version(), job.architecture,
                       api.nvrtcGetErrorString(result), report);
  }
  if (!job.minimal && !report.empty()) log(LogLevel::info, "NVRTC says:\n{}", report);
  std::string symbols;
  for (const std::string& expression : job.program.expressions) {
    const char* symbol = nullptr;
    require(api.nvrtcGetLoweredName(program, expression.c_str(), &symbol), "nvrtcGetLoweredName");
    symbols.append(symbol).append("\n");
  }
  return symbols + (job.lto ? fetch(program, api.nvrtcGetLTOIRSize, api.nvrtcGetLTOIR)
                            : fetch(program, api.nvrtcGetCUBINSize, api.nvrtcGetCUBIN));
}

std::uint64_t headers_digest() {
  static const std::uint64_t digest = [] {
    std::string all;
    for (const EmbeddedHeader& header : embedded_headers()) all.append(header.name).append(header.text);
    return checksum(all);
  }();
  return digest;
}

CacheKey key_for(const Compilation& job) {
  CacheKey key(job.lto ? "lto" : "cubin", nvrtc().library.version(), headers_digest(), job.includes.digest,
               job.program.code, job.program.expressions.size());
  for (const std::string& expression : job.program.expressions) key.add(expression);
  for (const std::string& option : options_for(job)) key.add(option);
  return key;
}

std::string from_disk_or(const Compilation& job, const CacheKey& key, std::string_view name,
                         const std::function<std::string()>& build) {
  if (!job.includes.is_complete) return build();
  if (auto stored = read_disk_cache(key.bytes())) {
    log(LogLevel::debug, "{} is in the kernel cache", name);
    return std::move(*stored);
  }
  const ProfilerRange range("compile");
  const auto start = std::chrono::steady_clock::now();
  std::string built = build();
  log(LogLevel::info, "compiled {} in {:.2f} s", name,
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  write_disk_cache(key.bytes(), built);
  return built;
}

}  // namespace

std::string compile_to_lto_ir(const std::string& code, int architecture, bool specific) {
  const Compilation job{.program = {code}, .architecture = architecture, .lto = true, .specific = specific};
  return from_disk_or(job, key_for(job), "LTO-IR", [&] { return run_nvrtc(job); });
}

std::string compile_to_cubin(const KernelSource& source, int architecture) {
  const Compilation job{.program = {source.code}, .architecture = architecture};
  CacheKey key = key_for(job);
  if (!source.linked.empty()) key.add(linker_library().version());
  for (const std::string& object : source.linked) key.add(object);
  return from_disk_or(job, key, source.name, [&] {
    if (source.linked.empty()) return run_nvrtc(job);
    std::vector<std::string> objects = source.linked;
    objects.insert(objects.begin(), compile_to_lto_ir(source.code, architecture, true));
    return link(objects, architecture);
  });
}

CompiledProgram compile_program(const Program& program, int architecture) {
  const Compilation job{.program = program, .architecture = architecture, .minimal = false};
  const std::string name = program.expressions.empty() ? "a program" : program.expressions.front();
  CompiledProgram compiled{from_disk_or(job, key_for(job), name, [&] { return run_nvrtc(job); }), {}};
  while (compiled.symbols.size() < program.expressions.size()) {
    compiled.symbols.push_back(compiled.cubin.substr(0, compiled.cubin.find('\n')));
    compiled.cubin.erase(0, compiled.symbols.back().size() + 1);
  }
  return compiled;
}

bool can_compile() {
  return status_of("NVRTC", [] { return nvrtc().library; }).found;
}

std::vector<LibraryStatus> library_statuses() {
  return {status_of("CUDA driver", driver_library), status_of("NVRTC", [] { return nvrtc().library; }),
          status_of("nvJitLink", linker_library), status_of("cuRAND", curand_library)};
}

}  // namespace gnomon::cuda
