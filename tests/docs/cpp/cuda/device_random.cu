namespace gd = gnomon::device;

// block: gd::Philox

GPU_EXAMPLE(draws) {
  const gn::Array x = filled(context, {256}, {0});
  jitter<<<2, 128>>>(x.data<float>(), 7);
  EXPECT(holds(x, {0}, 7) && !holds(x, {0}, 1));
}
