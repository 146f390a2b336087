EXAMPLE(solve) {
  const gn::Context& gpu = context;
  const auto k = gn::sparse::Tensor::dense(gpu, filled(gpu, {2, 2}, {2, 1, 1, 3}, gn::Dtype::float64));
  const gn::Array f = filled(gpu, {2}, {4, 7}, gn::Dtype::float64), u = gn::empty(gpu, f.spec());
  // block: solver.factorize(
  EXPECT(holds(u, {1, 2}) && report.backward_error <= 1e-14);
}
