#pragma once

// Matrix products to call from your own kernels. See docs/device-gemm.md.

#include <gnomon/device/gemm/block.cuh>
#include <gnomon/device/gemm/pipeline.cuh>
