#include <gnomon/linalg.hpp>

namespace la = gnomon::linalg;

EXAMPLE(block_scaling) {
  const gn::Context& gpu = context;
  const gn::Array x = filled(gpu, {16, 64}, {1024}), w = filled(gpu, {64, 16}, {0.5});
  // block: quantize_blocks
  EXPECT(holds(y, {64 * 512}));
}

EXAMPLE(two_four) {
  const gn::Context& gpu = context;
  const gn::Array weights = filled(gpu, {32, 32}, {1, 4, 2, 3}, gn::Dtype::float16);
  const gn::Array x = filled(gpu, {32, 16}, {1}, gn::Dtype::float16);
  // block: prune_two_four
  EXPECT(holds(y, {8 * (4 + 3)}));
}
