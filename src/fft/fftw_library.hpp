#pragma once

// The few functions of the FFTW 3 interface that Gnomon uses. FFTW, MKL and NVPL all have them.

#include <cstddef>

#include "core/loader.hpp"

namespace gnomon::fft::fftw {

struct Dimension {
  std::ptrdiff_t extent;
  std::ptrdiff_t input_stride;
  std::ptrdiff_t output_stride;
};

inline constexpr unsigned destroy_input = 1U << 0;
inline constexpr unsigned unaligned = 1U << 1;
inline constexpr unsigned preserve_input = 1U << 4;
inline constexpr unsigned estimate = 1U << 6;

using ComplexPlanner = void*(int, const Dimension*, int, const Dimension*, void*, void*, int, unsigned);
using RealPlanner = void*(int, const Dimension*, int, const Dimension*, void*, void*, unsigned);
using Executor = void(void* plan, void* input, void* output);
using ParallelLoop = void(void* (*work)(char*), char* jobs, std::size_t job_bytes, int count, void* data);

/// The functions of one precision.
struct Interface {
  ComplexPlanner* plan_c2c;
  RealPlanner* plan_r2c;
  RealPlanner* plan_c2r;
  Executor* execute_c2c;
  Executor* execute_r2c;
  Executor* execute_c2r;
  void (*destroy_plan)(void*);
  /// Null if the library cannot run on our threads.
  void (*set_planner_threads)(int) = nullptr;
  int (*planner_threads)() = nullptr;
};

struct Installation {
  Library library;
  /// Rather than another library with its interface.
  bool is_fftw_itself;
  Interface single_precision;
  Interface double_precision;
};

/// Throws LibraryError if there is none.
const Installation& installation();

/// Limits the threads of the transforms that this thread executes from now on.
void limit_threads(int threads);

}  // namespace gnomon::fft::fftw
