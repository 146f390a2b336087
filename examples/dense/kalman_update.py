"""One Kalman update for each of 100,000 tracks, on the CPU and, if there is one, on a GPU."""

import numpy as np
import torch

import gnomon
from gnomon.linalg import matmul, solve

TRACKS, STATE, MEASURED = 100_000, 6, 3


def update(state, covariance, measurement, observation, noise):
    cross = matmul(observation, covariance)
    innovation_covariance = matmul(cross, observation.T, noise, beta=1)
    # One kernel factors each 3 x 3 matrix, checks it, and solves for the transpose of the gain.
    gain = solve(innovation_covariance, cross, assume_a="positive definite").mT
    innovation = measurement - matmul(observation, state)
    return state + matmul(gain, innovation), covariance - matmul(gain, cross)


generator = np.random.default_rng(0)
root = generator.standard_normal((TRACKS, STATE, STATE))
covariance = root @ root.mT + np.eye(STATE)
state, measurement = (generator.standard_normal((TRACKS, length, 1)) for length in (STATE, MEASURED))
observation, noise = np.eye(MEASURED, STATE), 0.25 * np.eye(MEASURED)

# The information form is another way to the same posterior.
weights = observation.T @ np.linalg.inv(noise)
expected_covariance = np.linalg.inv(np.linalg.inv(covariance) + weights @ observation)
expected_state = expected_covariance @ (np.linalg.solve(covariance, state) + weights @ measurement)

for device in ["cpu", "cuda"] if gnomon.gpu_count() else ["cpu"]:
    given = (torch.from_numpy(array).to(device) for array in (state, covariance, measurement, observation, noise))
    for found, expected in zip(update(*given), (expected_state, expected_covariance), strict=True):
        np.testing.assert_allclose(found.cpu(), expected, atol=1e-11)
    print(f"{device}: {TRACKS} updates agree with the information form")
