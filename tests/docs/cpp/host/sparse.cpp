#include <fstream>

EXAMPLE(product) {
  const gn::Context& gpu = context;
  std::ofstream("stiffness.mtx") << "%%MatrixMarket matrix coordinate real symmetric\n2 2 3\n1 1 2\n2 1 1\n2 2 3\n";
  const gn::Array x = filled(gpu, {2}, {1, 2}, gn::Dtype::float64), y = filled(gpu, {2}, {1}, gn::Dtype::float64);
  // block: sp::MatmulPlan
  EXPECT(holds(y, {7, 13}));
}
