"""relu(a b) c for a batch of 64 x 64 matrices, in one Numba kernel. The first product never leaves the chip."""

import numpy as np
from numba import cuda

from gnomon.device import Matmul, copy, copy_fragment, copy_wait, make_tensor

SIZE = 64
MM = Matmul((SIZE, SIZE, SIZE), (np.float16, np.float16, np.float32), "real", arrangement=("row_major",) * 3)
TILE = MM.suggest_layout_smem_a()
MEMBER = MM.get_layout_gmem_a()
ROOM = TILE.cosize


@cuda.jit(launch_bounds=MM.block_size)
def chain(a, b, c, result):
    shared = cuda.shared.array((3, ROOM), np.float16, alignment=16)
    left, middle, right = make_tensor(shared[0], TILE), make_tensor(shared[1], TILE), make_tensor(shared[2], TILE)
    member = cuda.blockIdx.x
    copy(make_tensor(a[member], MEMBER), left)
    copy(make_tensor(b[member], MEMBER), middle)
    copy(make_tensor(c[member], MEMBER), right)
    copy_wait()

    sums = MM.suggest_accumulator()
    MM.execute(left, middle, sums)
    hidden = sums.get_results()
    for i in range(hidden.layout.size):
        hidden[i] = max(hidden[i], np.float32(0))
    cuda.syncthreads()
    copy_fragment(hidden, left)
    cuda.syncthreads()

    sums.clear()
    MM.execute(left, right, sums)
    copy_fragment(sums, middle)
    cuda.syncthreads()
    copy(middle, make_tensor(result[member], MEMBER))


if __name__ == "__main__":
    a, b, c = np.random.default_rng(0).standard_normal((3, 1000, SIZE, SIZE)).astype(np.float16)
    result = cuda.device_array_like(a)
    chain[len(a), MM.block_dim](*map(cuda.to_device, (a, b, c)), result)
    expected = np.maximum(a.astype(np.float32) @ b.astype(np.float32), 0) @ c.astype(np.float32)
    error = np.linalg.norm(result.copy_to_host() - expected) / np.linalg.norm(expected)
    print(f"error {error:.1e}")
    assert error < 5e-4
