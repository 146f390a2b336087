// Every form of the finishing kernel compiles, and our declarations of CBLAS are its header's.

#include "blas/cblas_library.hpp"
#include "matmul/element_step.hpp"
#include "matmul/finish.hpp"
#include "support/devices.hpp"

#if __has_include(<cblas.h>)
#include <cblas.h>
#endif

namespace gnomon::linalg {
namespace {

Region matrix(Dtype dtype) { return {Spec::contiguous(dtype, {8, 8}), {}}; }

TEST(MatmulKernels, Compile) {
  if (!cuda::can_compile()) GTEST_SKIP() << "no NVRTC";
  using enum Dtype;
  const auto compile = [](Activation activation, Dtype product, Dtype d,
                          std::initializer_list<std::pair<Role, Dtype>> others) {
    Work work{{.activation = activation}, {{matrix(product)}}};
    if (activation == Activation::gelu) work.custom = "x * data[column] + row";
    work.regions[Role::d] = matrix(d);
    for (const auto& [role, dtype] : others) work.regions[role] = matrix(dtype);
    EXPECT_FALSE(cuda::compile_to_cubin(gpu_finish_launch(work).source, 90).empty());
  };
  compile(Activation::none, complex64, complex32, {{Role::c, float32}, {Role::bias, complex64}});
  compile(Activation::none, float64, int32, {{Role::c, int32}});
  compile(Activation::relu, float32, float8_e4m3, {{Role::auxiliary, uint8}, {Role::amax, float32}});
  compile(Activation::gelu, float32, bfloat16,
          {{Role::auxiliary, float8_e4m3},
           {Role::auxiliary_amax, float32},
           {Role::bias, bfloat16},
           {Role::epilog_data, float32}});
  compile(Activation::relu_gradient, float16, float16, {{Role::recorded, uint8}});
  compile(Activation::gelu_gradient, float64, float64, {{Role::recorded, float16}});
}

TEST(MatmulKernels, CompileForElements) {
  if (!cuda::can_compile()) GTEST_SKIP() << "no NVRTC";
  const std::map<std::string, std::vector<std::string>> operations{
      {"epilog", {"PackFlags", "UnpackFlags", "WriteOne"}},
      {"structure", {"FillMatrix<Complex<gnomon::device::Half>>", "FillMatrix<signed char>"}},
      {"small",
       {"MultiplyElements<Complex<float>>",
        "SumOfProducts<Complex<float>, LooseComplex<float>, short, Complex<gnomon::device::Half>>"}},
      {"blocks",
       {"Dequantize<Float4Pair, gnomon::device::BFloat16, true>", "Dequantize<gnomon::device::Float8E5M2, float>",
        "Quantize<Float4Pair>", "Quantize<gnomon::device::Float8E4M3>"}},
      {"two_four",
       {"PruneStrip<gnomon::device::Half>", "PruneTile<double>", "FindDenseGroup<signed char>", "CompressGroup<float>",
        "ExpandGroup<gnomon::device::Float8E4M3>"}}};
  for (const auto& [header, types] : operations) {
    for (const std::string& type : types)
      EXPECT_FALSE(cuda::compile_to_cubin(element_launch(header.c_str(), type, {{8, {1, 1}}}).source, 90).empty());
  }
}

#if __has_include(<cblas.h>)
/// Enumerations are passed as ints.
template <class T>
using Passed = std::conditional_t<std::is_enum_v<T>, int, T>;
template <class... Arguments>
auto passed(void (*)(Arguments...)) -> void (*)(Passed<Arguments>...);

TEST(CblasInterface, IsTheHeaders) {
  using Real = cblas::Routines<float, float>;
  using Complex = cblas::Routines<void, const void*>;
  EXPECT_TRUE((std::is_same_v<decltype(std::tuple(passed(cblas_sgemm), passed(cblas_ssymm), passed(cblas_strmm))),
                              std::tuple<Real::Gemm*, Real::Symm*, Real::Trmm*>>));
  EXPECT_TRUE((std::is_same_v<decltype(std::tuple(passed(cblas_zgemm), passed(cblas_zhemm), passed(cblas_ztrmm))),
                              std::tuple<Complex::Gemm*, Complex::Symm*, Complex::Trmm*>>));
  EXPECT_THAT((std::array{cblas::upper, cblas::lower, cblas::non_unit, cblas::unit, cblas::left, cblas::right}),
              ::testing::ElementsAre(CblasUpper, CblasLower, CblasNonUnit, CblasUnit, CblasLeft, CblasRight));
  EXPECT_THAT((std::array{cblas::column_major, cblas::as_stored, cblas::transpose, cblas::conjugate_transpose}),
              ::testing::ElementsAre(CblasColMajor, CblasNoTrans, CblasTrans, CblasConjTrans));
}
#else
TEST(CblasInterface, IsTheHeaders) { GTEST_SKIP() << "no cblas.h"; }
#endif

}  // namespace
}  // namespace gnomon::linalg
