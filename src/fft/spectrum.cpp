#include "fft/spectrum.hpp"

#include "core/format.hpp"
#include "fft/kernels/spectrum.cuh"
#include "layout/elementwise.hpp"

namespace gnomon::fft {
namespace {

using layout::ElementFunction;

ElementFunction gpu_operation(Device device, const char* name, const std::string& operation, const layout::Loops& loops,
                              int operands) {
  return layout::load(
      device, layout::elementwise_launch(name, "#include <fft/kernels/spectrum.cuh>", operation, loops, operands));
}

template <class T>
ElementFunction cpu_multiply(bool complex_factor, const layout::Loops& loops) {
  return complex_factor ? layout::elementwise_loop<kernels::MultiplyBin<T, device::Complex<T>>>(loops)
                        : layout::elementwise_loop<kernels::MultiplyBin<T, T>>(loops);
}

}  // namespace

void add_multiply(ScheduleBuilder& builder, const Region& spectrum, const Region& factor, double scale) {
  const Dtype precision = real_dtype(spectrum.spec.dtype);
  const bool complex_factor = is_complex(factor.spec.dtype);
  const Region plain = builder.as_plain(factor, complex_factor ? spectrum.spec.dtype : precision);
  const layout::Loops loops = layout::loops_over(spectrum.spec.shape, {spectrum.spec.strides, plain.spec.strides});
  ElementFunction multiply;
  if (builder.device().is_cuda()) {
    const std::string operation =
        text("MultiplyBin<{}, {}>", cuda::device_type(precision), cuda::device_type(plain.spec.dtype));
    multiply = gpu_operation(builder.device(), "gnomon_multiply", operation, loops, 2);
  } else {
    multiply = precision == Dtype::float32 ? cpu_multiply<float>(complex_factor, loops)
                                           : cpu_multiply<double>(complex_factor, loops);
  }
  builder.add({.description = text("multiply {} by {}, times {:g}", spectrum.spec, plain.spec, scale),
               .run = [multiply, bins = spectrum.place, by = plain.place, scale](const Frame& frame) {
                 multiply(*frame.context, {.destination = frame[bins], .source = frame[by], .scale = scale});
               }});
}

void add_make_hermitian(ScheduleBuilder& builder, const Pass& pass) {
  // Only the first plane along the halved axis, and the last for an even length, hold their own mirror images.
  Spec planes = pass.input.spec;
  const std::int64_t length = pass.lengths.back();
  planes.shape[pass.axes.back()] = 2 - length % 2;
  planes.strides[pass.axes.back()] *= length / 2;

  kernels::ElementArguments arguments;
  std::array indices{Dims::filled(planes.shape.size(), 0), Dims::filled(planes.shape.size(), 0)};
  for (std::size_t i = 0; i + 1 < pass.axes.size(); ++i) {
    indices.at(i)[pass.axes[i]] = 1;
    arguments.numbers[2 * i] = pass.lengths[i];
    arguments.numbers[2 * i + 1] = planes.strides[pass.axes[i]];
  }
  const layout::Loops loops = layout::loops_over(planes.shape, {planes.strides, indices[0], indices[1]});
  ElementFunction rewrite;
  if (builder.device().is_cuda()) {
    rewrite = gpu_operation(builder.device(), "gnomon_make_hermitian",
                            text("MakeHermitian<{}>", cuda::device_type(pass.precision)), loops, 3);
  } else {
    rewrite = pass.precision == Dtype::float32 ? layout::elementwise_loop<kernels::MakeHermitian<float>>(loops)
                                               : layout::elementwise_loop<kernels::MakeHermitian<double>>(loops);
  }
  builder.add({.description = "make the spectrum exactly Hermitian",
               .run = [rewrite, arguments, place = pass.input.place](const Frame& frame) {
                 kernels::ElementArguments here = arguments;
                 here.destination = frame[place];
                 rewrite(*frame.context, here);
               }});
}

}  // namespace gnomon::fft
