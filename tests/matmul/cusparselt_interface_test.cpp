// Our declarations of cuSPARSELt against its real header, which ./dev test installs.

#include <gtest/gtest.h>

#include "matmul/cusparselt_library.hpp"

#if __has_include(<cusparseLt.h>) && __has_include(<cusparse.h>)
#include <cusparseLt.h>
#endif

#if CUSPARSELT_VERSION >= 800
namespace gnomon::linalg::cusparselt {
namespace {

/// A function's type as the calling convention sees it: every pointer is alike, and an enumeration is an int.
template <class T>
using Passed = std::conditional_t<std::is_pointer_v<T>, void*, std::conditional_t<std::is_enum_v<T>, int, T>>;
template <class Result, class... Arguments>
auto passed(Result (*)(Arguments...)) -> Passed<Result> (*)(Passed<Arguments>...);
template <class Ours, class... Theirs>
constexpr bool agree = std::conjunction_v<
    std::is_same<decltype(passed(std::declval<Ours*>())), decltype(passed(std::declval<Theirs*>()))>...>;

TEST(CusparseltInterface, IsTheHeaders) {
  using I = Interface;
  EXPECT_TRUE((agree<I::Init, decltype(cusparseLtInit)>));
  EXPECT_TRUE((agree<I::Destroy, decltype(cusparseLtMatDescriptorDestroy), decltype(cusparseLtMatmulPlanDestroy),
                     decltype(cusparseLtMatmulAlgSelectionDestroy)>));
  EXPECT_TRUE((agree<I::Dense, decltype(cusparseLtDenseDescriptorInit)> &&
               agree<I::Structured, decltype(cusparseLtStructuredDescriptorInit)>));
  EXPECT_TRUE((agree<I::Product, decltype(cusparseLtMatmulDescriptorInit)> &&
               agree<I::Selection, decltype(cusparseLtMatmulAlgSelectionInit)>));
  EXPECT_TRUE((agree<I::Set, decltype(cusparseLtMatmulDescSetAttribute), decltype(cusparseLtMatmulAlgSetAttribute)> &&
               agree<I::Get, decltype(cusparseLtMatmulAlgGetAttribute)>));
  EXPECT_TRUE((agree<I::Plan, decltype(cusparseLtMatmulPlanInit)> &&
               agree<I::Workspace, decltype(cusparseLtMatmulGetWorkspace)> &&
               agree<I::Multiply, decltype(cusparseLtMatmul)>));
  EXPECT_TRUE((agree<I::Sizes, decltype(cusparseLtSpMMACompressedSize2)> &&
               agree<I::Compress, decltype(cusparseLtSpMMACompress2)>));
  EXPECT_EQ(sizeof(Object), std::max({sizeof(cusparseLtHandle_t), sizeof(cusparseLtMatDescriptor_t),
                                      sizeof(cusparseLtMatmulDescriptor_t), sizeof(cusparseLtMatmulAlgSelection_t),
                                      sizeof(cusparseLtMatmulPlan_t)}));
  EXPECT_EQ(
      std::tuple(invalid_value, not_supported, by_columns, by_rows, compute_in_float32, relu_attribute, bias_attribute,
                 id_attribute, id_count_attribute),
      std::tuple(CUSPARSE_STATUS_INVALID_VALUE, CUSPARSE_STATUS_NOT_SUPPORTED, CUSPARSE_ORDER_COL, CUSPARSE_ORDER_ROW,
                 CUSPARSE_COMPUTE_32F, CUSPARSELT_MATMUL_ACTIVATION_RELU, CUSPARSELT_MATMUL_BIAS_POINTER,
                 CUSPARSELT_MATMUL_ALG_CONFIG_ID, CUSPARSELT_MATMUL_ALG_CONFIG_MAX_ID));
  EXPECT_EQ(std::tuple(0, 0, 0), std::tuple(CUSPARSE_OPERATION_NON_TRANSPOSE, CUSPARSELT_SPARSITY_50_PERCENT,
                                            CUSPARSELT_MATMUL_ALG_DEFAULT));
}

}  // namespace
}  // namespace gnomon::linalg::cusparselt
#else
TEST(CusparseltInterface, IsTheHeaders) { GTEST_SKIP() << "no cusparseLt.h of version 0.8 or later"; }
#endif
