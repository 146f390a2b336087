// Every form of the finishing kernel compiles, and our declarations of CBLAS are its header's.

#include "matmul/cblas_library.hpp"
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
    Work work{.regions = {{matrix(product)}}, .activation = activation};
    work.regions[Role::d] = matrix(d);
    for (const auto& [role, dtype] : others) work.regions[role] = matrix(dtype);
    EXPECT_FALSE(cuda::compile_to_cubin(gpu_finish_launch(work).source, 90).empty());
  };
  compile(Activation::none, complex64, complex32, {{Role::c, float32}, {Role::bias, complex64}});
  compile(Activation::none, float64, int32, {{Role::c, int32}});
  compile(Activation::relu, float32, float8_e4m3, {{Role::auxiliary, uint8}, {Role::amax, float32}});
  compile(Activation::gelu, float32, bfloat16, {{Role::auxiliary, bfloat16}, {Role::bias, bfloat16}});
  compile(Activation::relu_gradient, float64, float64, {{Role::recorded, uint8}});
  compile(Activation::gelu_gradient, float64, float64, {{Role::recorded, float16}});
  for (const char* operation : {"PackFlags", "UnpackFlags", "WriteOne"}) {
    const auto launch =
        layout::elementwise_launch("each", "#include <matmul/kernels/epilog.cuh>", operation, {{8, {1, 1}}}, 2);
    EXPECT_FALSE(cuda::compile_to_cubin(launch.source, 90).empty());
  }
}

#if __has_include(<cblas.h>)
/// Enumerations are passed as ints.
template <class T>
using Passed = std::conditional_t<std::is_enum_v<T>, int, T>;
template <class... Arguments>
auto passed(void (*)(Arguments...)) -> void (*)(Passed<Arguments>...);

TEST(CblasInterface, IsTheHeaders) {
  EXPECT_TRUE((std::is_same_v<decltype(passed(cblas_sgemm)), cblas::Gemm<float, float>*>));
  EXPECT_TRUE((std::is_same_v<decltype(passed(cblas_zgemm)), cblas::Gemm<void, const void*>*>));
  EXPECT_THAT((std::array{cblas::column_major, cblas::as_stored, cblas::transpose, cblas::conjugate_transpose}),
              ::testing::ElementsAre(CblasColMajor, CblasNoTrans, CblasTrans, CblasConjTrans));
}
#else
TEST(CblasInterface, IsTheHeaders) { GTEST_SKIP() << "no cblas.h"; }
#endif

}  // namespace
}  // namespace gnomon::linalg
