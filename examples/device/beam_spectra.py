"""A product and then FFTs, in one Numba kernel: weights turn 16 antennas' samples into 16 beams' spectra."""

import numpy as np
from numba import cuda

from gnomon import device
from gnomon.device import copy, copy_wait, make_tensor

BEAMS, ANTENNAS, LENGTH = 16, 16, 256
FFT = device.FFT(LENGTH, np.float32, "c2c", "Block", direction="forward", ffts_per_block=BEAMS, elements_per_thread=16)
MM = device.Matmul(
    (BEAMS, LENGTH, ANTENNAS), np.float32, "complex", arrangement=("row_major",) * 3, block_dim=FFT.block_dim
)
WEIGHTS, SAMPLES, FORMED = MM.suggest_layout_smem_a(), MM.suggest_layout_smem_b(), MM.suggest_layout_smem_c()
# The three take turns in it.
SHARED_BYTES = max(MM.get_shared_storage_size_ab(WEIGHTS, SAMPLES), FORMED.storage_bytes, FFT.shared_memory_size)
PITCH = FORMED.leading_dimension


@cuda.jit(launch_bounds=MM.block_size)
def beam_spectra(weights, samples, out):
    shared = cuda.shared.array(0, FFT.value_type, alignment=16)
    channel, beam = cuda.blockIdx.x, cuda.threadIdx.y
    a, b = make_tensor(shared, WEIGHTS), make_tensor(shared[WEIGHTS.cosize :], SAMPLES)
    copy(make_tensor(weights[channel], MM.get_layout_gmem_a()), a)
    copy(make_tensor(samples[channel], MM.get_layout_gmem_b()), b)
    copy_wait()
    sums = MM.suggest_accumulator()
    MM.execute(a, b, sums)

    cuda.syncthreads()
    sums.partition_and_store(make_tensor(shared, FORMED))
    cuda.syncthreads()

    values = cuda.local.array(FFT.storage_size, FFT.value_type)
    for i in range(FFT.elements_per_thread):
        values[i] = shared[beam * PITCH + cuda.threadIdx.x + i * FFT.stride]
    cuda.syncthreads()
    FFT.execute(values, shared)
    for i in range(FFT.elements_per_thread):
        out[channel, beam, cuda.threadIdx.x + i * FFT.stride] = values[i]


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    weights = rng.standard_normal((500, BEAMS, 2 * ANTENNAS), np.float32).view(np.complex64)
    samples = rng.standard_normal((500, ANTENNAS, 2 * LENGTH), np.float32).view(np.complex64)
    out = cuda.device_array((500, BEAMS, LENGTH), np.complex64)
    beam_spectra[len(out), FFT.block_dim, 0, SHARED_BYTES](cuda.to_device(weights), cuda.to_device(samples), out)
    expected = np.fft.fft(weights.astype(np.complex128) @ samples)
    error = np.linalg.norm(out.copy_to_host() - expected) / np.linalg.norm(expected)
    print(f"error {error:.1e}")
    assert error < 1e-6
