"""A large product of halves in a Numba kernel. On Hopper it uses wgmma and bulk tensor copies."""

import numpy as np
from numba import cuda

from gnomon import device

SIZE, ROWS, COLUMNS, TERMS, STAGES = 4096, 128, 256, 64, 4
MM = device.Matmul((ROWS, COLUMNS, TERMS), np.float16, "real", arrangement=("row_major",) * 3, with_pipeline=True)


@cuda.jit(extensions=device.pipeline_extensions, launch_bounds=MM.block_size)
def product(pipeline, c):
    shared = cuda.shared.array(0, np.float16, alignment=16)
    row, column = cuda.blockIdx.y, cuda.blockIdx.x
    sums = MM.suggest_accumulator()
    pipeline.get_tile(shared, row, column).execute(sums)

    # By way of shared memory, so that the stores to global memory are whole lines.
    tile = device.make_tensor(shared, MM.suggest_layout_smem_c())
    sums.partition_and_store(tile)
    cuda.syncthreads()
    device.copy(tile, device.make_tensor(c[row * ROWS :, column * COLUMNS :], MM.get_layout_gmem_c(c.shape[1])))


def prepare(a, b, c):
    """A function that starts c = a b, for matrices of whole tiles on the GPU."""
    pipeline = MM.suggest_device_pipeline(STAGES, a, b)
    kernel = device.allow_shared_memory(product, pipeline.buffer_size, pipeline, c)
    launch = kernel[(c.shape[1] // COLUMNS, c.shape[0] // ROWS), pipeline.block_dim, 0, pipeline.buffer_size]
    return lambda: launch(pipeline, c)


if __name__ == "__main__":
    a, b = np.random.default_rng(0).standard_normal((2, SIZE, SIZE), np.float32).astype(np.float16)
    c = cuda.device_array((SIZE, SIZE), np.float16)
    start = prepare(cuda.to_device(a), cuda.to_device(b), c)
    start()
    expected = a.astype(np.float32) @ b.astype(np.float32)
    error = np.linalg.norm(c.copy_to_host() - expected) / np.linalg.norm(expected)
    print(f"error {error:.1e}")
    assert error < 5e-4
