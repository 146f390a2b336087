// Our declarations of the FFTW interface against its real header.

#include <gtest/gtest.h>

#include "fft/fftw_library.hpp"

#if __has_include(<fftw3.h>)
#include <fftw3.h>

namespace gnomon::fft::fftw {
namespace {

/// A function's type as the calling convention sees it: every pointer is alike.
template <class T>
using Passed = std::conditional_t<std::is_pointer_v<T>, void*, T>;
template <class Result, class... Arguments>
auto passed(Result (*)(Arguments...)) -> Passed<Result> (*)(Passed<Arguments>...);
template <class Ours, class Theirs>
constexpr bool agree = std::is_same_v<decltype(passed(Ours{})), decltype(passed(Theirs{}))>;

TEST(FftwInterface, IsTheHeaders) {
  EXPECT_TRUE((agree<ComplexPlanner*, decltype(&fftw_plan_guru64_dft)>));
  EXPECT_TRUE((agree<RealPlanner*, decltype(&fftwf_plan_guru64_dft_r2c)> &&
               agree<RealPlanner*, decltype(&fftw_plan_guru64_dft_c2r)>));
  EXPECT_TRUE((agree<Executor*, decltype(&fftw_execute_dft)> && agree<Executor*, decltype(&fftw_execute_dft_r2c)> &&
               agree<Executor*, decltype(&fftwf_execute_dft_c2r)>));
  EXPECT_TRUE((std::is_same_v<void(ParallelLoop*, void*), decltype(fftw_threads_set_callback)>));
  EXPECT_EQ(std::tuple(destroy_input, unaligned, preserve_input, estimate),
            std::tuple(FFTW_DESTROY_INPUT, FFTW_UNALIGNED, FFTW_PRESERVE_INPUT, FFTW_ESTIMATE));
  EXPECT_EQ(std::tuple(sizeof(Dimension), offsetof(Dimension, input_stride), offsetof(Dimension, output_stride)),
            std::tuple(sizeof(fftw_iodim64), offsetof(fftw_iodim64, is), offsetof(fftw_iodim64, os)));
}

}  // namespace
}  // namespace gnomon::fft::fftw
#else
TEST(FftwInterface, IsTheHeaders) { GTEST_SKIP() << "no fftw3.h"; }
#endif
