#pragma once

// What the fixtures share, and the program's main. Its argument is the device.

#include <complex>
#include <gnomon/core.hpp>
#include <iostream>
#include <string>
#include <vector>

namespace gn = gnomon;

struct Example {
  std::string name;
  std::string only_on;
  void (*run)(const gn::Context&);
};

inline std::vector<Example> examples;

#define ADD_EXAMPLE(name, only_on)                                                           \
  void name(const gn::Context&);                                                             \
  const bool name##_added = (examples.push_back({__FILE__ " " #name, only_on, name}), true); \
  void name(const gn::Context& context)
/// Runs on either device, even where the page calls its context `gpu`.
#define EXAMPLE(name) ADD_EXAMPLE(name, "")
#define GPU_EXAMPLE(name) ADD_EXAMPLE(name, "cuda")
#define CPU_EXAMPLE(name) ADD_EXAMPLE(name, "cpu")

inline void expect(bool holds, int line, const char* words) {
  if (!holds) throw std::runtime_error("line " + std::to_string(line) + ": " + words);
}
#define EXPECT(...) expect(static_cast<bool>(__VA_ARGS__), __LINE__, #__VA_ARGS__)

/// The values, repeated in C order until the array is full.
inline gn::Array filled(const gn::Context& context, const gn::Dims& shape, const std::vector<double>& values,
                        gn::Dtype dtype = gn::Dtype::float32) {
  const gn::Array array = gn::empty(context, dtype, shape);
  std::vector<double> all(array.size());
  for (std::size_t i = 0; i < all.size(); ++i) all[i] = values[i % values.size()];
  gn::copy(context, gn::view(all, shape), array);
  return array;
}

/// Whether the array is what `filled` makes of the values, within rounding.
inline bool holds(const gn::ConstView& array, const std::vector<double>& values, double tolerance = 1e-4) {
  std::vector<std::complex<double>> all(array.size());
  gn::copy(gn::Context::on(array.device()), array, gn::view(all, array.shape()));
  for (std::size_t i = 0; i < all.size(); ++i) {
    const double expected = values[i % values.size()];
    if (!(std::abs(all[i] - expected) <= tolerance * (1 + std::abs(expected)))) return false;
  }
  return !all.empty();
}

// NOLINTNEXTLINE(misc-definitions-in-headers): each program is one file
int main([[maybe_unused]] int count, char** arguments) {
#if defined(MPI_VERSION)
  MPI_Init(&count, &arguments);
#endif
  const gn::Context context = gn::Context::on(gn::Device::parse(arguments[1]));
  for (const auto& [name, only_on, run] : examples) {
    if (!only_on.empty() && only_on != arguments[1]) continue;
    try {
      run(context);
      context.synchronize();
    } catch (const std::exception& error) {
      std::cerr << name << ": " << error.what() << '\n';
      return 1;
    }
    std::cout << "passed: " + name + '\n' << std::flush;
  }
#if defined(MPI_VERSION)
  MPI_Finalize();
#endif
}
