#include <gnomon/linalg.hpp>

namespace la = gnomon::linalg;

EXAMPLE(autotune) {
  const gn::Context& gpu = context;
  const gn::Array a = filled(gpu, {64, 64}, {1}), b = filled(gpu, {64, 64}, {2});
  // block: plan.autotune(
  const gn::Array d = gn::empty(gpu, later.output());
  later.execute(gpu, {.a = a, .b = b}, d);
  EXPECT(holds(d, {128}) && to_string(later.algorithm()) == to_string(plan.algorithm()));
}
