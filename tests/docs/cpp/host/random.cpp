EXAMPLE(draws) {
  const int rank = 3;
  const gn::Array counts = gn::zeros(context, gn::Dtype::int32, {100});
  // block: gn::random::Generator
  EXPECT(x.shape() == gn::Dims{1000, 3} && !holds(counts, {0}));
  EXPECT(generator.position() == gn::random::Position{7, rank, 1500 + 100});
}
