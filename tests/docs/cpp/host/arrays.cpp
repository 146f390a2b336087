#include <gnomon/fft.hpp>

EXAMPLE(views) {
  const gn::Array memory = filled(context, {3, 4}, {1});
  float* gpu_pointer = memory.data<float>();
  alignas(8) char bytes[96];
  const gn::Dtype dtype = gn::Dtype::float64;
  // block: gn::View a =
  EXPECT(first == values.data() && b.strides() == a.permuted({1, 0}).strides());
  EXPECT(d.device().is_cuda() && e.dtype() == dtype);
}

EXAMPLE(allocating) {
  const gn::fft::Plan plan(context, gn::Spec::contiguous(gn::Dtype::complex64, {16}, context.device()));
  const auto owner = std::make_shared<std::vector<float>>(4);
  const gn::View some_view = gn::view(*owner);
  // block: gn::zeros(
  EXPECT(x.spec().is_contiguous() && y.shape() == gn::Dims{16} && holds(z, {0}) && owner.use_count() == 2);
}
