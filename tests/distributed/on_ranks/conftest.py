"""Every rank runs every test, with the same random numbers."""

import os

import numpy as np
import pytest
from mpi4py import MPI

from gnomon import distributed
from gnomon.distributed.distribution import BlockCyclic, BlockNonCyclic, Box, ProcessGrid, Replicated, Slab


class Job:
    def __init__(self, on_gpu):
        self.rank, self.size, self.on_gpu = MPI.COMM_WORLD.rank, MPI.COMM_WORLD.size, on_gpu
        self.package = pytest.importorskip("cupy") if on_gpu else np
        self.is_last = self.rank == self.size - 1
        self.rng = np.random.default_rng(0)

    def random(self, shape, dtype=np.float64):
        values = self.rng.standard_normal(shape) + 1j * self.rng.standard_normal(shape)
        return (values if np.dtype(dtype).kind == "c" else values.real).astype(dtype)

    def grid(self, ndim=2):
        across = 2 if self.size % 2 == 0 else 1
        shape = (self.size // across, across) + (1,) * (ndim - 2)
        return ProcessGrid(shape=shape, layout=ProcessGrid.Layout.COL_MAJOR)

    def box(self, shape):
        """Uneven parts of the last axis, in the reverse order of the ranks; with three or more, one is empty."""
        cuts = [0, *(shape[-1] * (part * part // 5) // self.size**2 * 5 for part in range(1, self.size)), shape[-1]]
        place = self.size - 1 - self.rank
        return Box((0,) * (len(shape) - 1) + (cuts[place],), (*shape[:-1], cuts[place + 1]))

    def distributions(self, shape):
        grid = self.grid(len(shape))
        cyclic = BlockCyclic(grid, (2, 3, 1, 1)[: len(shape)], first_process=[extent - 1 for extent in grid.shape])
        return [Slab.X, Slab.Y, BlockNonCyclic(grid), cyclic, self.box(shape), Replicated()]

    def part(self, whole, distribution):
        return whole[np.ix_(*distribution.indices(self.rank, whole.shape))]

    def share(self, whole, distribution, order="C"):
        return self.package.array(self.part(whole, distribution), order=order)

    def on_host(self, share):
        return share if isinstance(share, np.ndarray) else share.get()

    def assert_share(self, share, whole, distribution, tolerance=0.0):
        found, expected = self.on_host(share), self.part(whole, distribution)
        assert found.shape == expected.shape
        assert np.abs(found - expected).max(initial=0) <= tolerance * np.abs(whole).max(initial=0)


@pytest.fixture(scope="session")
def joined():
    on_gpu = os.environ.get("GNOMON_TEST_DEVICE") == "cuda"
    distributed.initialize(0 if on_gpu else None, MPI.COMM_WORLD)
    yield on_gpu
    distributed.finalize()


@pytest.fixture
def job(joined):
    return Job(joined)
