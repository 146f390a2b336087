namespace la = gnomon::linalg;

EXAMPLE(products) {
  const gn::Context& gpu = context;
  const gn::Array a = filled(gpu, {4, 8}, {1}), b = filled(gpu, {8, 2}, {1}), bias = filled(gpu, {2}, {2, -8});
  // block: la::Activation::gelu
  EXPECT(holds(c, {8}) && holds(d, {10, 0}));
}

GPU_EXAMPLE(epilog_expression) {
  const gn::Array a = filled(context, {4, 8}, {1}), b = filled(context, {8, 2}, {1}), w = filled(context, {2}, {2, 3});
  const la::MatmulOptions options =
      // block: Hook::expression
      ;
  const gn::Array d = la::matmul(context, {.a = a, .b = b, .epilog_data = w}, options).d;
  EXPECT(holds(d, {2, 3}));
}

EXAMPLE(epilog_callable) {
  const gn::Context cpu = gn::Context::cpu();
  const gn::Array a = filled(cpu, {4, 8}, {1}), b = filled(cpu, {8, 2}, {1});
  const std::vector<float> w{2, 3};
  const la::MatmulOptions options =
      // block: Hook::callable
      ;
  const gn::Array d = la::matmul(cpu, {.a = a, .b = b}, options).d;
  EXPECT(holds(d, {2, 3}));
}
