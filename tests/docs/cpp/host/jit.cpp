GPU_EXAMPLE(kernel_from_text) {
  const gn::Context& gpu = context;
  const gn::Array x = filled(gpu, {1000}, {1, 2, 3});
  // block: gn::jit::Kernel
  EXPECT(holds(x, {2, 4, 6}));
}
