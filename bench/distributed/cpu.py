"""Distributed operations on CPUs, with one thread in each rank."""

from distributed.launch import on_ranks
from harness import Table


def run() -> list[Table]:
    on_ranks(2, "speed")
    on_ranks(2, "solvers")
    for count in (1, 2, 4, 8):
        on_ranks(count, "memory")
        on_ranks(count, "solvers", "memory")
    return []
