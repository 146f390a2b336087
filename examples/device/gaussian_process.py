"""Fits many Gaussian processes in one Numba kernel. Their covariance matrices exist only in shared memory."""

import math

import numpy as np
from numba import cuda

from gnomon.device import CholeskySolver

POINTS, PROCESSES, NOISE = 24, 500, 0.01
solver = CholeskySolver((POINTS,), np.float64, "Block", "lower")
A_SIZE, B_SIZE = solver.a_size(), solver.b_size()


@cuda.jit
def fit(times, values, weights, info):
    a = cuda.shared.array(A_SIZE, solver.value_type)
    b = cuda.shared.array(B_SIZE, solver.value_type)
    process, thread = cuda.blockIdx.x, cuda.threadIdx.x
    _, row_stride, column_stride = solver.a_strides()
    for at in range(thread, POINTS * POINTS, solver.block_size):
        i, j = at % POINTS, at // POINTS
        covariance = math.exp(-((times[process, i] - times[process, j]) ** 2))
        a[i * row_stride + j * column_stride] = covariance + NOISE * (i == j)
    for i in range(thread, POINTS, solver.block_size):
        b[i] = values[process, i]

    solver.factorize(a, info[process:])
    solver.solve(a, b)
    for i in range(thread, POINTS, solver.block_size):
        weights[process, i] = b[i]


times = np.random.default_rng(0).uniform(0, 10, (PROCESSES, POINTS))
values = np.sin(times)
weights, info = cuda.device_array_like(values), cuda.device_array(PROCESSES, solver.info_type)
fit[PROCESSES, solver.block_dim](cuda.to_device(times), cuda.to_device(values), weights, info)

covariances = np.exp(-((times[:, :, None] - times[:, None, :]) ** 2)) + NOISE * np.eye(POINTS)
expected = np.linalg.solve(covariances, values[..., None])[..., 0]
error = np.linalg.norm(weights.copy_to_host() - expected) / np.linalg.norm(expected)
print(f"{PROCESSES} processes of {POINTS} points: error {error:.1e}")
assert not info.copy_to_host().any()
assert error < 1e-11
