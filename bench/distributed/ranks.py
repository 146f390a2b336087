"""Timing on several ranks, where a call lasts as long as its slowest rank takes."""

import statistics
import time
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from mpi4py import MPI

WORLD = MPI.COMM_WORLD


def say(line: str) -> None:
    if WORLD.rank == 0:
        print(line, flush=True)


def require_equal(name: str, result: Any, expected: Any, tolerance: float) -> None:
    error = np.linalg.norm(result - expected) / np.linalg.norm(expected)
    if not error <= tolerance:
        raise AssertionError(f"{name}: the result on rank {WORLD.rank} is off by {error:.1e}")


def compare(name: str, ours: Callable[[], Any], peers: Mapping[str, Callable[[], Any]], rounds: int) -> None:
    """The contenders take turns. The ratio is to the fastest peer."""
    works = {"Gnomon": ours, **peers}
    times: dict[str, list[float]] = {who: [] for who in works}
    for _ in range(rounds):
        for who, work in works.items():
            WORLD.Barrier()
            start = time.perf_counter()
            work()
            times[who].append(WORLD.allreduce(time.perf_counter() - start, MPI.MAX))
    own, *others = (statistics.median(times[who]) for who in works)
    listed = ", ".join(f"{who} {1e3 * seconds:.1f}" for who, seconds in zip(peers, others, strict=True))
    say(f"  {name:<36}{1e3 * own:9.1f} ms {min(others) / own:5.2f}x | {listed}")
