"""The most memory that a rank's process takes for an operation, over its share of the operands and the result."""

import ctypes
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from distributed.ranks import WORLD, say
from mpi4py import MPI

import gnomon
from gnomon import distributed
from gnomon.distributed import fft
from gnomon.distributed.distribution import BlockCyclic, BlockNonCyclic, ProcessGrid, Slab, redistribute
from gnomon.distributed.linalg.advanced import matmul


def resident(field: str) -> int:
    return 1024 * int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def peak_over_share(work: Callable[..., Any], *operands: Any) -> float:
    """The operands count as memory in use. A result that overwrites one does not count as a share."""
    gnomon.clear_plan_cache()
    Path("/proc/self/clear_refs").write_text("5")
    before = resident("VmRSS")
    result = work(*operands)
    share = sum(operand.nbytes for operand in operands)
    peak = resident("VmHWM") - before + share
    share += 0 if any(np.shares_memory(result, operand) for operand in operands) else result.nbytes
    return float(WORLD.allreduce(peak / share, MPI.MAX))


def run() -> None:
    # M_MMAP_THRESHOLD, or malloc would keep freed arrays and hide the next ones in them.
    ctypes.CDLL(None).mallopt(-3, 1 << 16)
    distributed.initialize(None, WORLD)
    across = {4: 2, 8: 2}.get(WORLD.size, 1)
    grid, pencil_grid = (
        ProcessGrid(shape=(WORLD.size // across, across, *more), layout=ProcessGrid.Layout.ROW_MAJOR)
        for more in ((), (1,))
    )
    cyclic, pencils, cube, square = BlockCyclic(grid, (64, 64)), BlockNonCyclic(pencil_grid), (256,) * 3, (3072,) * 2

    def share(distribution: Any, shape: tuple[int, ...], dtype: type = np.float64) -> Any:
        return np.ones(distribution.shape(WORLD.rank, shape), dtype)

    def product(*where: Any) -> float:
        return peak_over_share(
            lambda a, b: matmul(a, b, distributions=where), share(where[0], square), share(where[1], square)
        )

    figures = {
        "redistribute": peak_over_share(lambda x: redistribute(x, cyclic, Slab.Y), share(cyclic, square)),
        "slab FFT in place": peak_over_share(lambda x: fft.fft(x, distribution=Slab.X), share(Slab.X, cube, complex)),
        "pencil FFT in place": peak_over_share(
            lambda x: fft.fft(x, distribution=pencils), share(pencils, cube, complex)
        ),
        "block-cyclic FFT in place": peak_over_share(
            lambda x: fft.fft(x, distribution=cyclic), share(cyclic, square, complex)
        ),
        "real pencil FFT": peak_over_share(lambda x: fft.rfft(x, distribution=pencils), share(pencils, cube)),
        "gathering product": product(Slab.X, Slab.Y, Slab.Y),
        "reducing product": product(Slab.Y, Slab.X, Slab.X),
        "block-cyclic product": product(cyclic, cyclic, cyclic),
    }
    say(
        f"peak memory over share, on {WORLD.size} ranks: "
        + ", ".join(f"{name} {ratio:.2f}" for name, ratio in figures.items())
    )
