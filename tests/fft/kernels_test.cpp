// Every form of the FFT kernels compiles. That needs NVRTC, but no GPU.

#include "fft/block.hpp"
#include "fft/block_shape.hpp"
#include "fft/hooks.hpp"
#include "support/devices.hpp"

namespace gnomon::fft {
namespace {

const GpuProperties& hopper() {
  static const GpuProperties gpu{"H200", 90, 132, std::size_t{140} << 30, 227 << 10, 228 << 10};
  return gpu;
}

Region dense(Dtype dtype, const Dims& shape) { return {canonical(Spec::contiguous(dtype, shape)), {}}; }

class FftKernels : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!cuda::can_compile()) GTEST_SKIP() << "no NVRTC";
  }
  static void expect_to_compile(const layout::ElementLaunch& launch) {
    EXPECT_FALSE(cuda::compile_to_cubin(launch.source, hopper().architecture).empty());
  }
};

TEST_F(FftKernels, Transform) {
  using enum Dtype;
  Pass pass{
      .input = dense(int16, {50, 7}), .output = dense(complex128, {60, 7}), .axes = {0}, .lengths = {60}, .scale = 2};
  pass.precision = float64;
  expect_to_compile(block_launch(pass, hopper()));
  expect_to_compile(block_launch({.kind = Kind::r2c,
                                  .input = dense(float16, {3, 64}),
                                  .output = dense(complex32, {3, 33}),
                                  .axes = {1},
                                  .lengths = {64}},
                                 hopper()));
  pass = {.kind = Kind::c2r,
          .direction = Direction::inverse,
          .input = dense(complex64, {17}),
          .output = dense(float32, {33}),
          .axes = {0},
          .lengths = {33}};
  pass.input.spec.conjugate = true;
  pass.input.spec.alignment = 4;
  expect_to_compile(block_launch(pass, hopper()));
}

TEST_F(FftKernels, Filter) {
  const Region lines = dense(Dtype::complex64, {2, 16384});
  expect_to_compile(block_launch(LineFilter{.input = lines,
                                            .spectrum = dense(Dtype::float32, {2, 16384}),
                                            .output = lines,
                                            .axis = 1,
                                            .length = 16384,
                                            .windows = {}},
                                 hopper()));
  const Region short_lines = dense(Dtype::complex128, {2, 9});
  expect_to_compile(block_launch(LineFilter{.precision = Dtype::float64,
                                            .input = short_lines,
                                            .spectrum = dense(Dtype::complex128, {2, 16}),
                                            .output = short_lines,
                                            .axis = 1,
                                            .length = 16,
                                            .windows = Windows{0, 16},
                                            .adds_odd_bins = true},
                                 hopper()));
  const Region signal = dense(Dtype::float32, {5001});
  expect_to_compile(block_launch(LineFilter{.real = true,
                                            .input = signal,
                                            .spectrum = dense(Dtype::complex64, {129}),
                                            .output = signal,
                                            .length = 256,
                                            .windows = Windows{-32, 224}},
                                 hopper()));
}

TEST_F(FftKernels, WithHooks) {
  const Hook expression = Hook::expression("x * data[offset % 8] + 1 // a comment");
  for (const Dtype precision : {Dtype::float32, Dtype::float64}) {
    const Dtype bins = complex_dtype(precision);
    const Hook linked = Hook::lto_ir(hook_lto_ir(HookRole::epilog, expression, bins, 80));
    Pass pass{.kind = Kind::r2c,
              .precision = precision,
              .input = dense(precision, {8}),
              .output = dense(bins, {5}),
              .axes = {0},
              .lengths = {8},
              .prolog = &expression,
              .epilog = &linked};
    expect_to_compile(block_launch(pass, hopper()));
    pass.prolog = &linked;
    EXPECT_THAT([&] { expect_to_compile(block_launch(pass, hopper())); },
                test::throws<ValueError>("this element type"));
  }
}

TEST_F(FftKernels, Elementwise) {
  cuda::KernelSource hooks{.name = {}, .code = "#include <fft/kernels/spectrum.cuh>\n"};
  const Hook expression = Hook::expression("norm(x)");
  add_hook_code(hooks, HookRole::prolog, &expression, Dtype::complex64);
  add_hook_code(hooks, HookRole::epilog, nullptr, Dtype::complex128);
  for (const char* operation : {"HookedCopy<Complex<double>, Complex<float>, Prolog, Epilog>", "MakeHermitian<float>",
                                "MultiplyBin<double, Complex<double>>"}) {
    expect_to_compile(layout::elementwise_launch("each", hooks.code, operation, {{8, {1, 1, 0}}}, 3));
  }
}

TEST(BlockShape, FitsTheGpuAtEveryLength) {
  for (std::int64_t length = 1; length <= 16384; length += 1 + length / 512) {
    for (const LineFft fft :
         {LineFft{Dtype::float32, length, false}, {Dtype::float32, length, true}, {Dtype::float64, length, true}}) {
      if (!fits_in_block(fft, hopper())) continue;
      for (const bool across : {false, true}) {
        const BlockShape shape = choose_block_shape(fft, across, hopper());
        EXPECT_LE(shape.threads, 1024) << length;
        EXPECT_GE(shape.resident_blocks, 1) << length;
        EXPECT_LE(shape.shared_bytes * static_cast<std::size_t>(shape.resident_blocks),
                  hopper().shared_bytes_per_multiprocessor)
            << length;
      }
    }
  }
}

}  // namespace
}  // namespace gnomon::fft
