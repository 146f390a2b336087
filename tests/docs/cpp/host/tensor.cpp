EXAMPLE(contractions) {
  const gn::Array a = filled(context, {2, 5, 3}, {1}), b = filled(context, {4, 5}, {2});
  const gn::Array t = filled(context, {3, 3, 2, 2}, {1}), v = filled(context, {2, 2, 3, 3}, {1});
  const gn::Array r = filled(context, {3, 3, 2, 2}, {1});
  // block: ContractionPlan plan(
  EXPECT(d.shape() == gn::Dims{4, 3, 2} && holds(d, {10}) && holds(r, {0.5 * 36 + 1}));
}
