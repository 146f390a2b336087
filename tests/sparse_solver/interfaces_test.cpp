// Our declarations of KLU and cuDSS, against their headers.

#include <gtest/gtest.h>

#include <gnomon/sparse/solver.hpp>

#include "sparse_solver/cudss_library.hpp"
#include "sparse_solver/klu_library.hpp"

#if __has_include(<suitesparse/klu.h>)
#include <suitesparse/klu.h>
#endif
#if __has_include(<cudss.h>) && __has_include(<cuda_runtime.h>)
#include <cudss.h>
#endif

namespace gnomon::sparse::direct {
namespace {

/// Pointers are alike, and enumerations are as the integers of their size.
template <class T>
constexpr std::size_t kind_of = std::is_pointer_v<T> ? 0 : sizeof(T);

template <class Result, class... Ours, class Other, class... Theirs>
constexpr bool agree(Result (* /*ours*/)(Ours...), Other (* /*theirs*/)(Theirs...)) {
  return kind_of<Result> == kind_of<Other> && ((kind_of<Ours> == kind_of<Theirs>) && ...);
}

#define SAME_CALL(ours, theirs) \
  static_assert(agree(static_cast<ours*>(nullptr), static_cast<decltype(&(theirs))>(nullptr)))
#define SAME_PLACE(ours, our_member, theirs, their_member) \
  static_assert(offsetof(ours, our_member) == offsetof(theirs, their_member))

TEST(KluInterface, IsTheHeaders) {
#ifndef KLU_MAIN_VERSION
  GTEST_SKIP() << "klu.h is not installed";
#else
  static_assert(sizeof(klu::Common) == sizeof(klu_common));
  SAME_PLACE(klu::Common, finds_blocks, klu_common, btf);
  SAME_PLACE(klu::Common, ordering, klu_common, ordering);
  SAME_PLACE(klu::Common, scaling, klu_common, scale);
  SAME_PLACE(klu::Common, status, klu_common, status);
  SAME_PLACE(klu::Common, singular_column, klu_common, singular_col);
  SAME_PLACE(klu::Common, stability, klu_common, rgrowth);
  SAME_PLACE(klu::Symbolic, flops, klu_symbolic, est_flops);
  SAME_PLACE(klu::Symbolic, in_u, klu_symbolic, unz);
  SAME_PLACE(klu::Symbolic, rows, klu_symbolic, P);
  SAME_PLACE(klu::Symbolic, columns, klu_symbolic, Q);
  SAME_PLACE(klu::Symbolic, outside_blocks, klu_symbolic, nzoff);
  SAME_PLACE(klu::Numeric, in_u, klu_numeric, unz);
  SAME_PLACE(klu::Numeric, rows, klu_numeric, Pnum);
  SAME_PLACE(klu::Numeric, diagonal, klu_numeric, Udiag);
  SAME_CALL(klu::Interface::Analyze, klu_analyze);
  SAME_CALL(klu::Interface::AnalyzeGiven, klu_analyze_given);
  SAME_CALL(klu::Interface::Factor, klu_z_factor);
  SAME_CALL(klu::Interface::Revisit, klu_z_refactor);
  SAME_CALL(klu::Interface::Revisit, klu_rgrowth);
  SAME_CALL(klu::Interface::Solve, klu_tsolve);
  SAME_CALL(klu::Interface::SolveConjugated, klu_z_tsolve);
  EXPECT_EQ((std::array{klu::singular, klu::out_of_memory, klu::too_large}),
            (std::array{KLU_SINGULAR, KLU_OUT_OF_MEMORY, KLU_TOO_LARGE}));
#endif
}

TEST(CudssInterface, IsTheHeaders) {
#if !defined(CUDSS_VERSION) || CUDSS_VERSION < 800
  GTEST_SKIP() << "cudss.h of 0.8 or later is not installed";
#else
  using cudss::Interface;
  using Rows = Interface::MakeRows<int, int>;
  SAME_CALL(Interface::SetConfig, cudssConfigSet);
  SAME_CALL(Interface::SetData, cudssDataSet);
  SAME_CALL(Interface::GetData, cudssDataGet);
  SAME_CALL(Interface::Execute, cudssExecute);
  SAME_CALL(Interface::MakeDense, cudssMatrixCreateDn);
  SAME_CALL(Rows, cudssMatrixCreateCsr);
  SAME_PLACE(cudss::MemoryHandler, free, cudssDeviceMemHandler_t, device_free);
  static_assert(sizeof(cudss::MemoryHandler) == sizeof(cudssDeviceMemHandler_t));
  const auto numbers = [](auto... names) { return std::vector{static_cast<int>(names)...}; };
  {
    using enum cudss::Setting;
    EXPECT_EQ(numbers(reordering, matching, solve_mode, pivoting, pivot_threshold, pivot_epsilon, max_entries,
                      hybrid_memory, hybrid_device_bytes, registers_memory, threads, hybrid_execution,
                      pivot_epsilon_method, tree_levels, superpanels, deterministic),
              numbers(CUDSS_CONFIG_REORDERING_ALG, CUDSS_CONFIG_MATCHING_ALG, CUDSS_CONFIG_SOLVE_MODE,
                      CUDSS_CONFIG_PIVOT_TYPE, CUDSS_CONFIG_PIVOT_THRESHOLD, CUDSS_CONFIG_PIVOT_EPSILON,
                      CUDSS_CONFIG_MAX_LU_NNZ, CUDSS_CONFIG_HYBRID_MEMORY_MODE, CUDSS_CONFIG_HYBRID_DEVICE_MEMORY_LIMIT,
                      CUDSS_CONFIG_USE_CUDA_REGISTER_MEMORY, CUDSS_CONFIG_HOST_NTHREADS,
                      CUDSS_CONFIG_HYBRID_EXECUTE_MODE, CUDSS_CONFIG_PIVOT_EPSILON_ALG, CUDSS_CONFIG_ND_NLEVELS,
                      CUDSS_CONFIG_USE_SUPERPANELS, CUDSS_CONFIG_DETERMINISTIC_MODE));
  }
  using enum cudss::Field;
  EXPECT_EQ(
      numbers(info, entries, perturbed_pivots, inertia, row_order, column_order, pivot_rows, pivot_columns, diagonal,
              given_permutation, memory, matching, row_scales, column_scales, superpanels, given_tree, interrupt),
      numbers(CUDSS_DATA_INFO, CUDSS_DATA_LU_NNZ, CUDSS_DATA_NPIVOTS, CUDSS_DATA_INERTIA, CUDSS_DATA_PERM_REORDER_ROW,
              CUDSS_DATA_PERM_REORDER_COL, CUDSS_DATA_PERM_ROW, CUDSS_DATA_PERM_COL, CUDSS_DATA_DIAG,
              CUDSS_DATA_USER_PERM, CUDSS_DATA_MEMORY_ESTIMATES, CUDSS_DATA_PERM_MATCHING, CUDSS_DATA_SCALE_ROW,
              CUDSS_DATA_SCALE_COL, CUDSS_DATA_NSUPERPANELS, CUDSS_DATA_USER_ND_PARTITION_TREE,
              CUDSS_DATA_USER_HOST_INTERRUPT));
  EXPECT_EQ(numbers(cudss::analysis, cudss::factorization, cudss::solution, cudss::alloc_failed, cudss::invalid_value,
                    cudss::not_supported, cudss::int32_type, cudss::type_of(Dtype::float64),
                    cudss::type_of(Dtype::complex64)),
            numbers(CUDSS_PHASE_ANALYSIS, CUDSS_PHASE_FACTORIZATION, CUDSS_PHASE_SOLVE, CUDSS_STATUS_ALLOC_FAILED,
                    CUDSS_STATUS_INVALID_VALUE, CUDSS_STATUS_NOT_SUPPORTED, CUDA_R_32I, CUDA_R_64F, CUDA_C_32F));
  EXPECT_EQ(numbers(MatrixType::hermitian, MatrixType::hpd, MatrixView::lower, Reordering::btf_colamd, Reordering::amd,
                    Matching::count, Matching::product, Pivoting::none, Pivoting::global_row, Pivoting::bunch_kaufman),
            numbers(CUDSS_MTYPE_HERMITIAN, CUDSS_MTYPE_HPD, CUDSS_MVIEW_LOWER, CUDSS_REORDERING_ALG_BTF_COLAMD,
                    CUDSS_REORDERING_ALG_AMD, CUDSS_MATCHING_ALG_MAX_DIAG_COUNT, CUDSS_MATCHING_ALG_MAX_DIAG_PRODUCT,
                    CUDSS_PIVOT_NONE, CUDSS_PIVOT_GLOBAL_ROW, CUDSS_PIVOT_BUNCH_KAUFMAN));
#endif
}

}  // namespace
}  // namespace gnomon::sparse::direct
