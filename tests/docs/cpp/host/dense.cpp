namespace la = gnomon::linalg;

// The solution is (1, 2).
struct System {
  gn::Context gpu;
  gn::Array a = filled(gpu, {2, 2}, {2, 1, 1, 3});
  gn::Array b = filled(gpu, {2}, {4, 7});
};

EXAMPLE(solves) {
  const auto [gpu, a, b] = System{context};
  // block: la::Factorization factors(
  EXPECT(holds(x, {1, 2}));
}

EXAMPLE(unchecked) {
  const auto [gpu, a, b] = System{context};
  // block: &statuses
  EXPECT(holds(x, {1, 2}) && holds(statuses, {0}));
}

EXAMPLE(plans) {
  const auto [gpu, a, b] = System{context};
  // block: la::DensePlan plan(
  EXPECT(holds(x, {1, 2}));
}
