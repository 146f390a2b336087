#include <gnomon/jit.hpp>

#include "cuda/includes.hpp"
#include "cuda/jit.hpp"
#include "support/devices.hpp"
#include "support/process.hpp"

namespace gnomon::jit {
namespace {

using test::throws;
using Kind = Parameter::Kind;

class JitCompiler : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!cuda::can_compile()) GTEST_SKIP() << "NVRTC is not installed";
  }
  /// A kernel that stores `value`.
  [[nodiscard]] Source storing(const std::string& value, const std::string& before = "") const {
    return {.name = "store",
            .code = before + "\n__global__ void store(int* out) { *out = " + value + "; }",
            .include_folders = {headers.path()}};
  }

  test::TemporaryFolder cache;
  test::TemporaryFolder headers;
  test::ScopedVariable variable{"GNOMON_CACHE_DIR", cache.path()};
};

TEST_F(JitCompiler, InstantiatesATemplateAndReportsItsParameters) {
  const Source source{.name = "my::all<double, 3>", .code = R"(
struct alignas(64) Map { char bytes[320]; };
enum Side : short { left };
namespace my {
template <class T, int N>
__global__ void all(T*, const float* __restrict__, const void*, T, float, unsigned char, long long, bool, Side,
                    const __grid_constant__ Map map, float2) {}
})"};
  const std::vector<Parameter> expected{{Kind::pointer_to_double, 8},
                                        {Kind::pointer_to_float, 8},
                                        {Kind::pointer, 8},
                                        {Kind::real, 8},
                                        {Kind::real, 4},
                                        {Kind::integer, 1},
                                        {Kind::integer, 8},
                                        {Kind::integer, 1},
                                        {Kind::other, 2},
                                        {Kind::other, 320},
                                        {Kind::other, 8}};
  for (int time = 0; time < 2; ++time) {
    const Binary binary = compile(source, 80);
    EXPECT_THAT(binary.cubin, ::testing::StartsWith("\177ELF"));
    EXPECT_THAT(binary.symbol, ::testing::StartsWith("_ZN2my3allIdLi3EEE"));
    EXPECT_EQ(binary.parameters, expected);
    EXPECT_EQ(kernel_cache_status().entries, 1);
  }
  const Binary plain = compile({.name = "none", .code = R"(extern "C" __global__ void none() {})"}, 80);
  EXPECT_EQ(plain.symbol, "none");
  EXPECT_TRUE(plain.parameters.empty());
}

TEST_F(JitCompiler, GivesHopperItsOwnInstructions) {
  const std::string fence = R"(__device__ void fence() { asm volatile("wgmma.fence.sync.aligned;"); })";
  const Source source = storing("(fence(), 1)", fence);
  EXPECT_NO_THROW(compile(source, 90));
  EXPECT_THAT([&] { compile(source, 80); }, throws<ValueError>("wgmma"));
  const cuda::KernelSource caller{.name = "call",
                                  .code = R"(__device__ void fence(); extern "C" __global__ void call() { fence(); })",
                                  .linked = {cuda::compile_to_lto_ir(fence, 90, true)}};
  EXPECT_NO_THROW(cuda::compile_to_cubin(caller, 90));
  EXPECT_THAT([] { cuda::compile_to_lto_ir("#ifndef __CUDA_ARCH_FEAT_SM90_ALL\n#error portable\n#endif", 90); },
              throws<ValueError>("portable"));
}

TEST_F(JitCompiler, TakesOptions) {
  Source source = storing("VALUE", "static_assert(__cplusplus >= 202002);");
  source.options = {"-std=c++20", "-DVALUE=1"};
  const std::string first = compile(source, 80).cubin;
  source.options.back() = "-DVALUE=2";
  EXPECT_FALSE(compile(source, 80).cubin == first);
  for (const char* option : {"--no-such", "-I/usr/include", "-arch=sm_90", "-dlto", "--pre-include=a.h"}) {
    source.options.back() = option;
    EXPECT_THAT([&] { compile(source, 80); }, throws<ValueError>(option));
  }
}

TEST_F(JitCompiler, NoticesAChangeToAHeaderOfAHeader) {
  std::filesystem::create_directory(headers.path() / "my");
  test::write_file(headers.path() / "my/outer.h", "#pragma once\n  #  include \"inner.h\"\n#include <my/outer.h>\n");
  for (const char* inclusion : {"#include <my/outer.h>", "#define NAME <my/outer.h>\n#include NAME"}) {
    const Source source = storing("value", inclusion);
    test::write_file(headers.path() / "my/inner.h", "constexpr int value = 1;");
    const std::string first = compile(source, 80).cubin;
    test::write_file(headers.path() / "my/inner.h", "constexpr int value = 2;");
    EXPECT_FALSE(compile(source, 80).cubin == first);
    EXPECT_EQ(kernel_cache_status().entries, 2);  // What a macro names is not cached.
  }
}

TEST_F(JitCompiler, FindsTheToolkitsHeadersOrSaysWhatToInstall) {
  const Source source = storing("__half2int_rn(__float2half(*out))", "#include <cuda_fp16.h>");
  EXPECT_NO_THROW(compile(source, 80));
  const test::ScopedVariable none("GNOMON_CUDA_INCLUDE", "none");
  EXPECT_THAT([&] { compile(source, 80); }, throws<LibraryError>("pip install nvidia-cuda-runtime"));
  EXPECT_THAT([&] { compile(storing("1", "#include <curand_kernel.h>"), 80); },
              throws<LibraryError>("pip install nvidia-curand"));
  EXPECT_THAT([&] { compile(storing("1", "#include <mine.h>"), 80); }, throws<ValueError>("mine.h"));
}

TEST_F(JitCompiler, SaysWhatIsWrong) {
  Source source = storing("undeclared");
  EXPECT_THAT([&] { compile(source, 80); }, throws<ValueError>("kernel.cu(2): error"));
  source = storing("1");
  source.name = "another";
  EXPECT_THAT([&] { compile(source, 80); }, throws<ValueError>("\"another\" is undefined"));
  source.name.clear();
  EXPECT_THAT([&] { compile(source, 80); }, throws<ValueError>("name is empty"));
  source = storing("1");
  source.include_folders = {headers.path() / "absent"};
  EXPECT_THAT([&] { compile(source, 80); }, throws<FileError>("absent, which is no folder"));
}

TEST(JitIncludes, OurOwnHeadersCostNoSearch) {
  const cuda::Includes includes =
      cuda::find_includes("#include <gnomon/device/fft.cuh>\n#include <random/kernels/fill.cuh>", {}, [] {
        ADD_FAILURE() << "the toolkit was looked for";
        return cuda::Folders{};
      });
  EXPECT_TRUE(includes.folders.empty() && includes.is_complete && !includes.uses_toolkit);
}

TEST(JitIncludes, AreThoseOfTheCompilersVersionBesideItsLibrary) {
  const test::TemporaryFolder site;
  const std::filesystem::path root = std::filesystem::canonical(site.path());
  const auto write = [&](const char* name, const char* contents) {
    std::filesystem::create_directories((root / name).parent_path());
    test::write_file(root / name, contents);
  };
  write("cuda_nvrtc/lib/libnvrtc.so.77", "");
  write("cuda_runtime/include/cuda.h", "#define CUDA_VERSION 77010\n");
  write("curand/include/curand_kernel.h", "");
  write("conda/targets/x86_64-linux/include/cuda.h", "#define CUDA_VERSION 78000\n");
  write("conda/targets/x86_64-linux/include/cccl/nv/target", "");
  const test::ScopedVariable conda("CONDA_PREFIX", root / "conda");
  const test::ScopedVariable unset("GNOMON_CUDA_INCLUDE", "");
  EXPECT_EQ(cuda::toolkit_folders(77, {root / "cuda_nvrtc/lib/libnvrtc.so.77"}),
            (cuda::Folders{root / "cuda_runtime/include", root / "curand/include"}));
  const std::filesystem::path in_conda = root / "conda/targets/x86_64-linux/include";
  EXPECT_EQ(cuda::toolkit_folders(78, {}), (cuda::Folders{in_conda, in_conda / "cccl"}));
}

}  // namespace
}  // namespace gnomon::jit
