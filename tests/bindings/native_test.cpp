#include <gnomon/bindings.hpp>
#include <gnomon/fft.hpp>
#include <gnomon/linalg/matmul.hpp>
#include <gnomon/runtime.hpp>

#include "support/devices.hpp"

#if __has_include(<cublasLt.h>) && __has_include(<cufftXt.h>)
#define GNOMON_HAS_VENDOR_HEADERS
#include <cublasLt.h>
#include <cufftXt.h>
#endif

// Statuses are at global scope in the vendors' headers.
enum ToyStatus { TOY_SUCCESS, TOY_FIRST, TOY_LATER = 104, TOY_LAST = 999 };

namespace gnomon::bindings {
namespace {

using test::throws;
using Complex = std::complex<double>;

TEST(NativeStatus, IsNamedFromTheCallersOwnEnum) {
  EXPECT_NO_THROW(check(TOY_SUCCESS, "go"));
  EXPECT_THAT([] { check(TOY_FIRST, "go"); }, throws<StatusError>("go failed: TOY_FIRST (1)"));
  EXPECT_THAT([] { check(TOY_LATER, "go"); }, throws<StatusError>("TOY_LATER (104)"));
  EXPECT_THAT([] { check(TOY_LAST, "go"); }, throws<LibraryError>("TOY_LAST (999)"));
  EXPECT_THAT([] { check(static_cast<ToyStatus>(2), "go"); }, throws<StatusError>("an unknown status (2)"));
  EXPECT_THAT([] { check(static_cast<ToyStatus>(1000), "go"); }, throws<StatusError>("an unknown status (1000)"));
}

TEST(NativeLibrary, NamesWhatThereIs) {
  EXPECT_THAT([] { NativeLibrary("cuFFT"); }, throws<ValueError>("cufft, cufftMp"));
  if (built_with_cuda()) return;
  EXPECT_THAT([] { NativeLibrary("cufft"); }, throws<DeviceError>("built without CUDA"));
}

TEST(NativeSteps, GiveFftwsPlanAndOutliveOurs) {
  const auto all = libraries();
  if (!std::ranges::find(all, "FFTW", &LibraryStatus::name)->found) GTEST_SKIP() << "no FFTW";
  std::vector<Complex> x{1, 2, 3, 4};
  std::vector<Complex> y(4);
  const auto steps = native_steps(fft::Plan(Context::cpu(), view(x).spec(), {.provider = "fftw"}));
  clear_plan_cache();
  ASSERT_EQ(steps.size(), 1U);
  EXPECT_THAT(steps[0].operands, ::testing::ElementsAre("input", "output"));
  const NativeLibrary fftw(steps[0].library);
  fftw.get<void(void*, Complex*, Complex*)>("fftw_execute_dft")(steps[0].get<void*>("plan"), x.data(), y.data());
  EXPECT_THAT(y, ::testing::ElementsAre(10., Complex(-2, 2), -2., Complex(-2, -2)));
  EXPECT_THAT([&] { return steps[0].get<int>("algo"); }, throws<ValueError>("has plan"));
  EXPECT_EQ(fftw.find("fftw_unheard_of"), nullptr);
  EXPECT_THAT([&] { return fftw.address("fftw_unheard_of"); }, throws<LibraryError>("pip install"));
  EXPECT_TRUE(native_steps(fft::Plan(Context::cpu(), view(x).spec(), {.provider = "builtin"})).empty());
}

#ifdef GNOMON_HAS_VENDOR_HEADERS
TEST(NativeLibrary, CallsAndChecksWithoutAGpu) {
  if (!built_with_cuda()) GTEST_SKIP() << "built without CUDA";
  const NativeLibrary cufft("cufft");
  int major = 0;
  GNOMON_NATIVE_CALL(cufft, cufftGetProperty, MAJOR_VERSION, &major);
  EXPECT_THAT(cufft.version(), ::testing::StartsWith(std::to_string(major) + "."));
  EXPECT_THAT([&] { GNOMON_NATIVE_CALL(cufft, cufftGetProperty, static_cast<libraryPropertyType>(3), &major); },
              throws<StatusError>("cufftGetProperty failed: CUFFT_INVALID_"));
}

class NativeGpuSteps : public test::GpuTest {};

TEST_F(NativeGpuSteps, GiveACufftHandleOfTheCallersOwn) {
  const Context gpu = Context::cuda();
  const std::vector<Complex> samples{1, 2, 3, 4};
  const Array x = copy_to(gpu, view(samples));
  const fft::Plan plan(gpu, x.spec(), {.provider = "cufft"});
  const Array y = empty(gpu, plan.output());
  const NativeStep step = native_steps(plan).at(0);
  const auto handle = step.get<cufftHandle>("plan");
  EXPECT_NE(handle, native_steps(plan).at(0).get<cufftHandle>("plan"));
  const NativeLibrary cufft(step.library);
  const Array workspace = empty(gpu, Dtype::uint8, {static_cast<std::int64_t>(step.workspace_bytes) + 1});
  GNOMON_NATIVE_CALL(cufft, cufftSetWorkArea, handle, workspace.data());
  GNOMON_NATIVE_CALL(cufft, cufftXtExec, handle, x.data(), y.data(), CUFFT_FORWARD);
  EXPECT_THAT(test::elements_of<Complex>(gpu, y), ::testing::ElementsAre(10., Complex(-2, 2), -2., Complex(-2, -2)));
}

TEST_F(NativeGpuSteps, GiveCublasLtsDescriptorsWhichThePlanDoesNotShare) {
  const Context gpu = Context::cuda();
  const std::vector<float> left{1, 2, 3, -4, -5, -6};
  const std::vector<float> right{1, 0, 0, 1, 1, 1};
  const std::map<std::string, Array> arrays{{"a", copy_to(gpu, view(left, {2, 3}))},
                                            {"b", copy_to(gpu, view(right, {3, 2}))}};
  const linalg::MatmulPlan plan(gpu, arrays.at("a").spec(), arrays.at("b").spec(), {.provider = "cublaslt"});
  const Array d = empty(gpu, plan.output());
  const NativeStep step = native_steps(plan).at(0);
  EXPECT_EQ(step.operands.at(0), "b");
  const NativeLibrary lt(step.library);
  auto* const product = step.get<cublasLtMatmulDesc_t>("desc");
  const cublasLtEpilogue_t relu = CUBLASLT_EPILOGUE_RELU;
  const auto multiply = [&](const cublasLtMatmulAlgo_t* algorithm) {
    const auto layout = [&](const char* name) { return step.get<cublasLtMatrixLayout_t>(name); };
    const Array workspace = empty(gpu, Dtype::uint8, {static_cast<std::int64_t>(step.workspace_bytes) + 1});
    const float one = 1;
    const float zero = 0;
    GNOMON_NATIVE_CALL(lt, cublasLtMatmul, step.get<cublasLtHandle_t>("handle"), product, &one,
                       arrays.at(step.operands[0]).data(), layout("a"), arrays.at(step.operands[1]).data(), layout("b"),
                       &zero, d.data(), layout("c"), d.data(), layout("d"), algorithm, workspace.data(),
                       step.workspace_bytes, nullptr);
    return test::elements_of<float>(gpu, d);
  };
  EXPECT_THAT(multiply(step.get<const cublasLtMatmulAlgo_t*>("algo")), ::testing::ElementsAre(4, 5, -10, -11));
  GNOMON_NATIVE_CALL(lt, cublasLtMatmulDescSetAttribute, product, CUBLASLT_MATMUL_DESC_EPILOGUE, &relu, sizeof relu);
  EXPECT_THAT(multiply(nullptr), ::testing::ElementsAre(4, 5, 0, 0));
  plan.execute(gpu, {.a = arrays.at("a"), .b = arrays.at("b")}, d);
  EXPECT_THAT(test::elements_of<float>(gpu, d), ::testing::ElementsAre(4, 5, -10, -11));
}
#endif

}  // namespace
}  // namespace gnomon::bindings
