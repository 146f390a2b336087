#pragma once

// Dense solvers to call inside a kernel, by one thread, a part of a warp or a block. See docs/device-solvers.md.

#include <gnomon/device/solver/block.cuh>
#include <gnomon/device/solver/cholesky.cuh>
#include <gnomon/device/solver/condition.cuh>
#include <gnomon/device/solver/eig.cuh>
#include <gnomon/device/solver/eigh.cuh>
#include <gnomon/device/solver/ldl.cuh>
#include <gnomon/device/solver/lu.cuh>
#include <gnomon/device/solver/qr.cuh>
#include <gnomon/device/solver/svd.cuh>
#include <gnomon/device/solver/tridiagonal.cuh>
