"""The dense solvers: against ScaLAPACK called directly, against the local solvers on a GPU, and their memory."""

import ctypes
import functools
from collections.abc import Callable, Iterator
from ctypes import byref, c_double, c_int, c_void_p
from typing import Any

import numpy as np
from distributed.memory import peak_over_share
from distributed.ranks import WORLD, compare, require_equal, say
from distributed.speed import opened
from mpi4py import MPI

import gnomon
from gnomon import distributed
from gnomon.distributed import linalg
from gnomon.distributed.distribution import BlockCyclic, ProcessGrid, Slab

BLOCK = 128
MMAP_THRESHOLD = -3
ONE = byref(c_int(1))


def share_of(distribution: Any, shape: tuple[int, int], diagonal: float = 0) -> Any:
    rows, columns = distribution.indices(WORLD.rank, shape)
    values = np.random.default_rng(WORLD.rank).standard_normal((len(columns), len(rows))).T
    values[np.equal.outer(rows, columns)] += diagonal
    return values


class Scalapack:
    """As a careful user calls it: on a copy, so that the operand is kept, and with a workspace that is made once."""

    def __init__(self, library: Any) -> None:
        self.library, self.grid = library, c_int(WORLD.py2f())
        library.blacs_gridinit_(byref(self.grid), b"R", ONE, byref(c_int(WORLD.size)))

    def matrix(self, share: Any, shape: tuple[int, int]) -> tuple[Any, ...]:
        layout = (c_int * 9)(1, self.grid.value, *shape, BLOCK, BLOCK, 0, 0, max(1, len(share)))
        return share, ONE, ONE, layout

    def call(self, name: str, *arguments: Any) -> None:
        def address(given: Any) -> Any:
            if isinstance(given, np.ndarray):
                return c_void_p(given.ctypes.data)
            return byref(c_int(given)) if isinstance(given, int) else given

        info = c_int(0)
        getattr(self.library, f"pd{name}_")(*map(address, arguments), byref(info), *[ctypes.c_size_t(1)] * 2)
        if info.value != 0:
            raise RuntimeError(f"pd{name} returned {info.value}")


def cases(peer: Scalapack, n: int) -> Iterator[tuple[str, Callable[[], Any], Callable[[], Any]]]:
    cyclic = BlockCyclic(ProcessGrid(shape=(1, WORLD.size)), (BLOCK, BLOCK))
    both, small, sides = [cyclic, cyclic], n * 3 // 8, BLOCK * WORLD.size
    work, integers = np.ones(3 * n * n // WORLD.size), np.ones(8 * n, np.int32)

    def system(routine: Callable[..., None], shape: tuple[int, int], k: int, diagonal: float, **how: Any) -> Any:
        a, b = share_of(cyclic, shape, diagonal), share_of(cyclic, (shape[0], k))

        def theirs() -> Any:
            x = b.copy("F")
            routine(peer.matrix(a.copy("F"), shape), peer.matrix(x, (shape[0], k)))
            return x[: shape[1]]

        return functools.partial(linalg.solve, a, b, distributions=both, **how), theirs

    def lu(a: Any, b: Any) -> None:
        peer.call("gesv", n, sides, *a, integers, *b)

    def cholesky(a: Any, b: Any) -> None:
        peer.call("posv", b"L", n, sides, *a, *b)

    def least_squares(a: Any, b: Any) -> None:
        peer.call("gels", b"N", n, n // 2, sides, *a, *b, work, len(work))

    def triangular(a: Any, b: Any) -> None:
        peer.call("trsm", b"L", b"L", b"N", b"N", n, n, byref(c_double(1)), *a, *b)

    yield f"LU, {n}", *system(lu, (n, n), sides, 0)
    yield f"Cholesky, {n}", *system(cholesky, (n, n), sides, n, assume_a="pos", lower=True)
    yield f"least squares, {n} x {n // 2}", *system(least_squares, (n, n // 2), sides, 0, method="qr")
    yield f"triangular, {n}, as many sides", *system(triangular, (n, n), n, n, assume_a="lower triangular")

    a = share_of(cyclic, (small, small))

    def eigenvalues() -> Any:
        values, (given, vectors) = np.empty(small), (peer.matrix(a.copy("F"), (small, small)) for _ in range(2))
        peer.call("syevd", b"V", b"L", small, *given, values, *vectors, work, len(work), integers, len(integers))
        return values

    yield f"eigenvectors, {small}", lambda: linalg.eigh(a, distribution=cyclic)[0], eigenvalues


def run(n: int = 4096, rounds: int = 9) -> None:
    distributed.initialize(None, WORLD)
    say(f"\ndense solvers in float64, on {WORLD.size} ranks; the systems have {BLOCK * WORLD.size} right-hand sides")
    if library := opened("scalapack-openmpi", "scalapack"):
        for name, ours, theirs in cases(Scalapack(library), n):
            require_equal(name, ours(), theirs(), 1e-9)
            compare(name, ours, {"ScaLAPACK": theirs}, rounds)


def memory(n: int = 2048) -> None:
    """From slabs, which must be redistributed. Each runs small first, as a library's own buffers are made once."""
    distributed.initialize(None, WORLD)
    # As past 32 MiB, arrays get mappings of their own, so that what earlier calls left in the heap does not count.
    ctypes.CDLL(None).mallopt(MMAP_THRESHOLD, 1 << 17)
    rows = {"distribution": Slab.X}
    system = functools.partial(linalg.solve, distributions=[Slab.X, Slab.X])
    works: dict[str, tuple[Callable[..., Any], int]] = {
        "LU": (system, 2),
        "Cholesky": (functools.partial(system, assume_a="pos"), 2),
        "least squares": (functools.partial(system, method="qr"), 2),
        "triangular": (functools.partial(system, assume_a="lower triangular"), 2),
        "eigenvalues": (functools.partial(linalg.eigvalsh, **rows), 1),
        "eigenvectors": (lambda a: linalg.eigh(a, **rows)[1], 1),
        "polar": (lambda a: linalg.polar(a, **rows)[0], 1),
    }
    figures = {}
    for name, (work, count) in works.items():
        for order in (n // 2, n):
            operands = share_of(Slab.X, (order, order), order), share_of(Slab.X, (order, 8))
            figures[name] = peak_over_share(work, *operands[:count])
    figures["polar"] *= 2 / 3  # P is a third share, beside a and U.
    listed = ", ".join(f"{name} {ratio:.2f}" for name, ratio in figures.items())
    say(f"peak memory over share, on {WORLD.size} ranks: {listed}")


def on_a_gpu(n: int = 8192, rounds: int = 3) -> None:
    """One rank, as it runs by default and with cuSOLVERMp, against the local solvers."""
    import cupy

    distributed.initialize(0, MPI.COMM_SELF)
    a, b = cupy.random.standard_normal((n, n)).T, cupy.random.standard_normal((64, n)).T
    heavy, corner = a + n * cupy.eye(n, order="F"), a[: n // 2, : n // 2]
    pair, one = {"distributions": [Slab.X, Slab.X]}, {"distribution": Slab.X}
    calls: dict[str, tuple[str, tuple[Any, ...], dict[str, Any], dict[str, Any]]] = {
        f"LU, {n}": ("solve", (a, b), {}, pair),
        f"Cholesky, {n}": ("solve", (heavy, b), {"assume_a": "pos", "lower": True}, pair),
        f"least squares, {n} x {n // 2}": ("solve", (a[:, : n // 2], b), {"method": "qr"}, pair),
        f"triangular, {n}": ("solve_triangular", (heavy, a), {"lower": True}, pair),
        f"eigenvectors, {n // 2}": ("eigh", (corner,), {}, one),
    }

    def waited(function: Callable[..., Any], *operands: Any, **keywords: Any) -> Any:
        result = function(*operands, **keywords)
        cupy.cuda.get_current_stream().synchronize()
        return result[0] if isinstance(result, tuple) else result

    say("\ndense solvers in float64, on one GPU")
    for name, (function, operands, keywords, where) in calls.items():
        local = functools.partial(waited, getattr(gnomon.linalg, function), *operands, **keywords)
        for provider in (None, "cusolvermp"):
            ours = functools.partial(
                waited, getattr(linalg, function), *operands, **keywords, **where, provider=provider
            )
            require_equal(name, ours(), local(), 1e-8)
            compare(f"{name}{', forced' if provider else ''}", ours, {"local": local}, rounds)
    distributed.finalize()
