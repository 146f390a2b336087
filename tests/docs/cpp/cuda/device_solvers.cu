#include <gnomon/device/solver.cuh>

namespace gd = gnomon::device;

// block: using Solver =

GPU_EXAMPLE(linear_systems) {
  const int count = 2 * Solver::matrices_per_block;
  std::vector<double> twice_identity(144);
  for (int i = 0; i < 12; ++i) twice_identity[13 * i] = 2;
  const gn::Array a = filled(context, {count, 12, 12}, twice_identity), b = filled(context, {count, 12}, {2, 4, 6});
  const gn::Array outcomes = filled(context, {count}, {9}, gn::Dtype::int32);
  float *matrices = a.data<float>(), *sides = b.data<float>();
  int* statuses = outcomes.data<int>();
  // block: solve<<<
  EXPECT(holds(b, {1, 2, 3}) && holds(outcomes, {0}));
}

__global__ void eigenvectors(float* found) {
  const int i = 3, j = 3;
  // block: __shared__ float a[
  for (int k = threadIdx.x; k < 20 * 21; k += 32) a[k] = k / 21 == k % 21 ? 1 + k / 21 : 0;
  __syncthreads();
  // block: MatrixIn<float> packed
  float trace = 0;
  for (const gd::Complex<float>& value : values) trace += value.re;
  if (threadIdx.x == 0) found[0] = status, found[1] = trace, found[2] = fabsf(element.re) <= 1.001F;
}

GPU_EXAMPLE(eigenproblem) {
  const gn::Array found = filled(context, {3}, {9});
  eigenvectors<<<1, 32>>>(found.data<float>());
  EXPECT(holds(found, {0, 210, 1}));
}
