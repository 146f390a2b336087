"""Solves a tridiagonal system with a routine of cuSPARSE that the planned API does not offer."""

import cupy as cp

from gnomon.bindings import cusparse

size = 1000
below, diagonal, above = cp.full(size, -1.0), cp.full(size, 4.0), cp.full(size, -1.0)
below[0] = above[-1] = 0
# The right side whose solution is all ones. cuSPARSE overwrites it.
x = below + diagonal + above

handle = cusparse.create()
try:
    cusparse.set_stream(handle, cp.cuda.get_current_stream().ptr)
    system = (handle, size, 1, below.data.ptr, diagonal.data.ptr, above.data.ptr, x.data.ptr, size)
    workspace = cp.empty(cusparse.dgtsv2_buffer_size_ext(*system), cp.uint8)
    cusparse.dgtsv2(*system, workspace.data.ptr)
    error = float(abs(x - 1).max())
finally:
    cusparse.destroy(handle)

print(f"The solution is off by {error:.1e}")
assert error < 1e-14
