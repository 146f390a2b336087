EXAMPLE(transforms) {
  const gn::Array x = filled(context, {3, 4}, {1}, gn::Dtype::complex64);
  const gn::Array dx = gn::to_host(context, x);
  // block, on the CPU: gn::fft::Plan plan(
  EXPECT(holds(y, {4, 0, 0, 0}) && holds(dy, {4, 0, 0, 0}));
}

GPU_EXAMPLE(transforms_on_a_stream) {
  const gn::Stream stream = nullptr;
  const gn::Array dx = filled(context, {3, 4}, {1}, gn::Dtype::complex64);
  const gn::Array x = gn::to_host(context, dx);
  // block: gn::fft::Plan plan(
  EXPECT(holds(y, {4, 0, 0, 0}) && holds(dy, {4, 0, 0, 0}));
}
