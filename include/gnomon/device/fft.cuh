#pragma once

// FFTs to call inside your own kernels, for nvcc and NVRTC. See docs/device.md.
#include <gnomon/device/fft/block.cuh>
#include <gnomon/device/fft/real_block.cuh>
#include <gnomon/device/fft/thread.cuh>
