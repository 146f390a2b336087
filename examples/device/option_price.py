"""Prices a call option by Monte Carlo in a Numba kernel. Each path lives in registers."""

import math
from statistics import NormalDist

import numpy as np
from numba import cuda

from gnomon.device import random
from gnomon.random import Generator

SPOT, STRIKE, RATE, VOLATILITY, YEARS = 100, 105, 0.03, 0.2, 1
SEED, STEPS, PATHS, THREADS = 2024, 64, 1 << 22, 256
DRIFT = (RATE - VOLATILITY**2 / 2) * YEARS / STEPS
SPREAD = VOLATILITY * math.sqrt(YEARS / STEPS)
DISCOUNT = math.exp(-RATE * YEARS)


@cuda.jit
def simulate(payoffs):
    path = cuda.grid(1)
    state = random.StatesPhilox4_32_10(1)[0]
    random.init(SEED, path, 0, state)
    price = np.float32(SPOT)
    for _ in range(STEPS // 4):
        growth = random.log_normal4(state, DRIFT, SPREAD)
        price *= growth.x * growth.y * growth.z * growth.w
    payoffs[path] = DISCOUNT * max(price - STRIKE, 0)


def numpy_payoff(path):
    """The host's generator has the same bits, and Box and Muller's method makes the same normal numbers of them."""
    level, turn = (Generator(SEED, subsequence=path).bits((STEPS // 2, 2)).T + 0.5) / 2**32
    normals = np.sqrt(-2 * np.log(level)) * [np.sin(2 * np.pi * turn), np.cos(2 * np.pi * turn)]
    return DISCOUNT * max(SPOT * np.exp(DRIFT + SPREAD * normals).prod() - STRIKE, 0)


def black_scholes():
    spread = VOLATILITY * math.sqrt(YEARS)
    d = (math.log(SPOT / STRIKE) + RATE * YEARS) / spread + spread / 2
    return SPOT * NormalDist().cdf(d) - STRIKE * DISCOUNT * NormalDist().cdf(d - spread)


on_gpu = cuda.device_array(PATHS)
simulate[PATHS // THREADS, THREADS](on_gpu)
payoffs = on_gpu.copy_to_host()

price, error = payoffs.mean(), payoffs.std() / math.sqrt(PATHS)
print(f"{price:.4f}, with a standard error of {error:.4f}; Black and Scholes give {black_scholes():.4f}")
assert abs(price - black_scholes()) < 4 * error < 0.04
np.testing.assert_allclose(payoffs[::4099], [numpy_payoff(path) for path in range(0, PATHS, 4099)], atol=2e-3)
