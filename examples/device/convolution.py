"""Convolves many signals with one filter in a single Numba kernel: FFT, product, inverse FFT."""

import numpy as np
from numba import cuda

from gnomon.device import FFT

SIZE, SIGNALS = 1024, 1001
forward, inverse = (
    FFT(SIZE, np.float32, "c2c", "Block", direction=direction, ffts_per_block="suggested")
    for direction in ("forward", "inverse")
)


@cuda.jit
def convolve(signals, gains):
    data = cuda.local.array(forward.storage_size, forward.value_type)
    shared = cuda.shared.array(0, forward.value_type)
    # Threads past the last signal still take part, since the transforms wait for the whole block.
    index = cuda.blockIdx.x * forward.ffts_per_block + cuda.threadIdx.y
    signal = signals[min(index, len(signals) - 1)]

    for i in range(forward.elements_per_thread):
        data[i] = signal[cuda.threadIdx.x + i * forward.stride] if index < len(signals) else np.complex64(0)
    forward.execute(data, shared)
    for i in range(forward.elements_per_thread):
        data[i] = data[i] * gains[cuda.threadIdx.x + i * forward.stride]
    inverse.execute(data, shared)
    if index < len(signals):
        for i in range(forward.elements_per_thread):
            signal[cuda.threadIdx.x + i * forward.stride] = data[i]


random = np.random.default_rng(0)
signals = random.standard_normal((SIGNALS, 2 * SIZE), np.float32).view(np.complex64)
taps = np.hanning(33)
# Neither direction scales.
gains = (np.fft.fft(taps, SIZE) / SIZE).astype(np.complex64)

on_gpu = cuda.to_device(signals)
blocks = -(-SIGNALS // forward.ffts_per_block)
convolve[blocks, forward.block_dim, 0, forward.shared_memory_size](on_gpu, cuda.to_device(gains))

expected = sum(tap * np.roll(signals, delay, axis=1) for delay, tap in enumerate(taps))
error = np.linalg.norm(on_gpu.copy_to_host() - expected) / np.linalg.norm(expected)
print(f"{SIGNALS} circular convolutions of {SIZE} points: error {error:.1e}")
assert error < 1e-6
