"""Solves Poisson's equation in a periodic box by distributed FFTs. Run it with: mpiexec -n 4 python poisson.py"""

import numpy as np
from mpi4py import MPI

import gnomon
from gnomon import distributed
from gnomon.distributed import fft
from gnomon.distributed.distribution import Slab

N = 64
world = MPI.COMM_WORLD
distributed.initialize(world.rank % gnomon.gpu_count() if gnomon.gpu_count() else None, world)

# This rank's points, and there the Laplacian of a known solution whose mean is zero.
x, y, z = np.ix_(*(2 * np.pi / N * held for held in Slab.X.indices(world.rank, (N, N, N))))
exact = np.exp(np.sin(x)) * np.sin(2 * y) * np.cos(3 * z)
source = (np.cos(x) ** 2 - np.sin(x) - 4 - 9) * exact

# The spectrum stays in the other slabs, which spares two of the four exchanges.
options = {"redistribute": False, "norm": "backward"}
spectrum = fft.rfft(source, distribution=Slab.X, options=options)
bins = np.ix_(*Slab.Y.indices(world.rank, (N, N, N // 2 + 1)))
squares = sum(np.minimum(k, N - k) ** 2 for k in bins)
spectrum /= -np.where(squares > 0, squares, np.inf)
solution = fft.irfft(spectrum, distribution=Slab.Y, options=options)

error = world.allreduce(np.abs(solution - exact).max(initial=0), MPI.MAX)
if world.rank == 0:
    print(f"error {error:.1e} on {world.size} ranks")
assert error < 1e-12
