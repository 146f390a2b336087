#pragma once

// What the examples of products check themselves with.

#include <cmath>
#include <complex>
#include <cstdlib>
#include <gnomon/core.hpp>
#include <gnomon/layout.hpp>
#include <gnomon/random.hpp>
#include <iostream>

namespace gn = gnomon;

/// The exit status of an example that finds no GPU.
inline int without_gpu() {
  std::cout << "no GPU\n";
  const char* required = std::getenv("GNOMON_REQUIRE_GPU");
  return required != nullptr && std::string(required) == "1" ? EXIT_FAILURE : 77;
}

inline gn::Array random_array(const gn::Context& gpu, gn::Dtype dtype, const gn::Dims& shape) {
  static gn::random::Generator generator(1);
  const gn::Array array = generator.draw(gpu, gn::random::Normal{}, gn::Dtype::float32, shape);
  return gn::convert(gpu, array, dtype);
}

/// The exit status: success if the kernel ran, and the relative error is within the tolerance.
inline int compare(const gn::Context& gpu, const gn::ConstView& result, const gn::ConstView& expected,
                   double tolerance) {
  if (cudaGetLastError() != cudaSuccess) return EXIT_FAILURE;
  std::vector<std::complex<float>> ours(result.size()), theirs(expected.size());
  gn::copy(gpu, result, gn::view(ours, result.shape()));
  gn::copy(gpu, expected, gn::view(theirs, result.shape()));
  double errors = 0, squares = 0;
  for (std::size_t i = 0; i < ours.size(); ++i) {
    errors += std::norm(ours[i] - theirs[i]);
    squares += std::norm(theirs[i]);
  }
  std::cout << "error " << std::sqrt(errors / squares) << '\n';
  return std::sqrt(errors / squares) < tolerance ? EXIT_SUCCESS : EXIT_FAILURE;
}
